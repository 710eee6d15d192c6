import pytest

from tests.crowd.pairs.clusters.steward import Steward


@pytest.fixture
def steward(requester):
    return Steward(requester).start()
