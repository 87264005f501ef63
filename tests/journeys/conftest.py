"""What the tests in a browser share."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser(needs):
    chromium = needs("Chromium", shutil.which("chromium") or shutil.which("google-chrome"))
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def own_pages(tmp_path_factory):
    """The operator's own web site: its folder and its origin."""
    folder = tmp_path_factory.mktemp("pages")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def page(browser):
    """A page on which no script may fail, and no pause logs a search, however slow the test is."""
    with browser.new_context() as context:
        context.add_init_script(
            "{ const set = setTimeout; setTimeout = (f, ms) => ms === 2000 ? 0 : set(f, ms) }"
        )
        failures = []
        context.on("weberror", lambda failure: failures.append(failure.error))
        yield context.new_page()
    assert failures == []


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [each for each in violations if each["impact"] in ("serious", "critical")]
