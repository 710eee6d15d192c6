import pytest

from tests.operations.live_site import LiveSite
from tests.operations.processes import Postgres, Redis


@pytest.fixture(scope="package")
def postgres():
    server = Postgres()
    with server.folder:
        server.start()
        yield server
        server.stop()


@pytest.fixture
def redis():
    server = Redis()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def new_site(tmp_path):
    """new_site(**environment) is a site with a folder of its own. Whatever it starts ends with the test."""
    sites = []

    def new_site(**env):
        sites.append(LiveSite(tmp_path / f"site{len(sites)}", **env))
        return sites[-1]

    yield new_site
    for site in sites:
        site.close()
        if site.started:
            print(site.log[-6000:])
