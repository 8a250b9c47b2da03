import shutil

import pytest

from tests.services.browser import PROXY_NAME, chromium, watched_tab
from tests.web.archive import OWN_PAGE, make_archive
from tests.web.serving import serving


@pytest.fixture(scope="session")
def server(demo_dir):
    with serving(demo_dir, "--allow-host", "Senses.Example") as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture(scope="session")
def archive(demo_dir, tmp_path_factory):
    """A server with `--edit`, of a store that has enough to page."""
    dir = shutil.copytree(demo_dir, tmp_path_factory.mktemp("archive") / "data")
    make_archive(dir)
    with serving(dir, "--edit", "--allow-host", PROXY_NAME) as running:
        yield running


@pytest.fixture
def withdrawn(archive):
    """List the words that you teach the archive here."""
    yield (words := [])
    for word in words:
        assert archive.api.post("edit/withdraw", json={"word": word}, headers=OWN_PAGE).is_success


# Not for the whole session: Playwright's event loop would be in the way of other tests' asyncio.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def window(browser):
    return browser.new_context(viewport={"width": 1280, "height": 900})


@pytest.fixture
def page(window):
    with watched_tab(window) as tab:
        yield tab


@pytest.fixture
def visit(page, server):
    return lambda address: page.goto(f"{server.url}/#/{address}")
