import pytest

from tests.crowd.integrations.network import Network, Receiver

PUBLIC = "93.184.215.14"
"""Never connected to: `Network` leads it to the receiver."""
URL = "http://receiver.test/hook"


@pytest.fixture(autouse=True)
def network(monkeypatch):
    return Network().install(monkeypatch)


@pytest.fixture
def receiver(network):
    network.names["receiver.test"] = [[PUBLIC]]
    network.receivers[PUBLIC] = receiver = Receiver()
    yield receiver
    receiver.close()
