import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from streams.detect.alerting.policy import Policy
from streams.offline.scan import Scan, Scores
from streams.report.gather import Gatherer
from streams.report.page import render
from tests.report.pages import Report
from tests.support.broker import need


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test could start an event loop."""
    need(path := shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def write(starter, tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("reports"), count()

    def write(events, model=starter, batch=100_000, problems=(), **policy):
        scan, alerts = Scan(model, Policy(**policy)), []
        gatherer = Gatherer(scan, Scores(), 3600)
        for problem in problems:
            gatherer.on_problem(problem)
        for found in scan.run(events[at : at + batch] for at in range(0, len(events), batch)):
            gatherer.after_batch(found)
            alerts += found
        path = folder / f"{next(numbers)}.html"
        path.write_text(render(gatherer), "utf-8")
        return Report(path.as_uri(), alerts, gatherer)

    return write


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_context(offline=True).new_page()
    page.set_default_timeout(20_000)
    return page


@pytest.fixture
def visit(tab):
    """Loads a report afresh. An error, a breach of its policy or a request fails the test."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url.startswith("http") and trouble.append(request.url),
    }

    def visit(report, fragment=""):
        if tab.url.startswith(report.url):
            tab.goto("about:blank")
        tab.goto(report.url + fragment)
        return tab

    for name, listener in listeners.items():
        tab.on(name, listener)
    yield visit
    tab.evaluate("location.protocol === 'file:' && localStorage.clear()")
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert trouble == []
