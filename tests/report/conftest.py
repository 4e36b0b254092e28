import functools
import http.server
import queue
import threading

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import find_browser

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


# Playwright keeps an event loop running in this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if not (chromium := find_browser(playwright.chromium.executable_path)):
            pytest.skip("no browser but a snap, if any; `playwright install chromium` gets one")
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a file. The page must raise no error and ask the network for nothing."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(60_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert faults == []


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/answer":
            self.server.answers.put(body)
        self.send_error(404)


@pytest.fixture
def served(workspace):
    """Serves the results folder at `url`, with no ranges. What is posted to /answer joins `answers`."""
    handler = functools.partial(Handler, directory=workspace.out)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.answers = f"http://127.0.0.1:{server.server_port}", queue.Queue()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
