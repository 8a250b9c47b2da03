"""A real browser, Chromium. While it runs, its event loop is in the way of `asyncio.run`."""

import shutil
from contextlib import contextmanager

from tests.services.programs import unavailable

PROXY_NAME = "senses.test"
"""A host name that the browser takes for 127.0.0.1, and yet does not trust as it does localhost."""
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PROXY_NAME} 127.0.0.1",
]


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        unavailable("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def watched_tab(window):
    """A script's error, a breach of the policy or a request elsewhere fails the test."""
    tab, faults = window.new_page(), []

    def heard(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def asked(request):
        if not request.url.startswith(("http://127.0.0.1:", f"http://{PROXY_NAME}:", "data:")):
            faults.append(request.url)

    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", heard)
    tab.on("request", asked)
    yield tab
    tab.close()
    assert not faults
