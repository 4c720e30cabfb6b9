import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import attacks
from tests.support.broker import need
from tests.support.cluster import ucd, write_events
from tests.support.traffic import INSULTS, START, conversations, thread

MARKUP = '</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    marked = thread(
        MARKUP, [f"<img src=x bully: {text} {MARKUP}" for text in INSULTS], owner="<i>victim"
    )
    stalking = attacks.posts("stalked", attacks.one_each("xxxx"), 600)
    events = write_events(folder / "e.jsonl", marked + conversations(150, hostile=0.5) + stalking)
    assert ucd("scan", events, "--report", folder / "r.html").returncode == 0
    return folder / "r.html"


@pytest.fixture
def page(report):
    need(browser := shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        page, trouble = (
            playwright.chromium.launch(executable_path=browser).new_page(offline=True),
            [],
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on(
            "request",
            lambda request: request.url.startswith("http") and trouble.append(request.url),
        )
        page.goto(report.as_uri())
        yield page
        assert trouble == []


def test_a_thread_opens_by_keyboard_with_its_roles_and_its_markup_as_text(page):
    assert "pathetic" not in page.inner_text("body")
    page.keyboard.press("Tab")
    page.keyboard.type("<i>victim")
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#sessions li").nth(1)).to_contain_text(f"{INSULTS[0]} {MARKUP}")
    assert (page.locator("li .aggressor").count(), page.locator("li .target").count()) == (6, 1)
    assert (page.title(), page.locator("img").count()) == ("ucd report", 0)


def test_a_campaign_is_listed_with_its_sessions_and_evidence(page):
    page.fill("#find", "stalked")
    page.get_by_text("campaign in 3 sessions").click()
    expect(page.locator("#sessions li .aggressor")).to_have_count(3)
    expect(page.locator("#sessions")).to_contain_text(f"stalked/{START}-2")


def test_it_pages_draws_its_charts_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator(".session").count() == 50
    page.click("#more")
    assert page.locator(".session").count() > 50
    page.locator(".session summary").first.click()
    assert page.locator("#map circle, #map path").count() == 155
    assert page.locator("#volume svg, #signals svg").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
