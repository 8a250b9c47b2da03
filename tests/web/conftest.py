import os
import shutil

import httpx
import pytest

from tests.web.serving import serving

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def server(demo_dir):
    with serving(demo_dir, "--allow-host", "Senses.Example") as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    with httpx.Client(base_url=f"{server.url}/api", timeout=60, trust_env=False) as client:
        yield client


# Not for the whole session: Playwright's event loop would be in the way of other tests' asyncio.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def window(browser):
    return browser.new_context(viewport={"width": 1280, "height": 900})


@pytest.fixture
def page(window):
    """A tab. A script's error, a breach of the policy or a request elsewhere fails the test."""
    tab, faults = window.new_page(), []

    def heard(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def asked(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", heard)
    tab.on("request", asked)
    yield tab
    tab.close()
    assert not faults
