"""The page around the list, and what users' text cannot do to it."""

import tomllib

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from streams.formats.source import Problem
from streams.report import session_map
from streams.settings import Community
from tests.report.pages import expect_titles, numbers, unfold, within, words
from tests.support import attacks
from tests.support.traffic import INSULTS, SMALL_TALK, START, in_slang, said, thread

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
ODD = 'my "odd".place'
REVERSING = "\u2069\u2069\u202eשלום"
LEFTS = "(nodes) => nodes.map((node) => node.getBoundingClientRect().left)"


@pytest.fixture(scope="module")
def busy(write, skimming):
    """The later sessions are in slang, and come first. One session in four alerts."""
    events = []
    for n in reversed(range(400)):
        texts = SMALL_TALK * 2 if n % 4 else SMALL_TALK[:2] + INSULTS[: 3 + n % 3]
        talk = within([ODD, "plain"][n // 4 % 2], said(f"s{n}", texts, start=START + 600 * n))
        events += in_slang(talk) if n >= 200 and n % 4 else talk
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session_map, "MAPPED", 60)
        return write(events, skimming, 1000, communities={ODD: Community(threshold=0.4)})


def test_the_list_has_pages_and_a_link_reaches_the_last(busy, visit):
    page = visit(busy)
    expect(page.locator("#shown")).to_have_text("1 to 50 of 100 in all")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#shown")).to_have_text("51 to 100 of 100 in all")
    name = page.locator("summary b").last.inner_text()
    alert = next(alert for alert in busy.alerts if alert.session_id == name)
    expect(visit(busy, f"#alert={alert.alert_id}").locator("[open] summary b")).to_be_in_viewport()
    page.locator("[open] summary").click()
    expect(page).to_have_url(busy.url + "#page=2")


def test_a_tried_threshold_shows_its_effect_and_how_to_set_it(busy, visit):
    page, peaks = visit(busy), busy.gatherer.scores.peak
    plain = [peaks[f"s{n}"] for n in range(400) if n // 4 % 2]
    tried = round(max(plain) - 0.02, 2)
    left = sum(peak >= tried for peak in plain)
    page.get_by_label("Try a threshold").fill(str(tried))
    assert 0 < left < 50
    assert numbers(page.locator("#effect")) == [left, 50 - left, 50]
    expect(page.locator("#shown")).to_contain_text(f"{50 + left} found")
    flag, variable, line = page.locator("#setting pre").all_inner_texts()
    assert flag.endswith(f"--threshold {tried}")
    assert variable.startswith(f"UCD_THRESHOLD={tried} ")
    assert tomllib.loads(line) == {"threshold": tried}
    expect(page.locator("#setting")).to_contain_text("does not change 1 community")
    page.select_option("#community", ODD)
    table = tomllib.loads(page.inner_text("#setting pre"))
    assert table == {"communities": {ODD: {"threshold": tried}}}


def test_the_table_for_any_other_community_is_named_where_it_sets_the_threshold(write, visit):
    report = write(said("s", INSULTS), communities={"*": Community(threshold=0.6)})
    table = tomllib.loads(visit(report, "#threshold=0.7").inner_text("#setting pre"))
    assert table == {"communities": {"*": {"threshold": 0.7}}}


def test_drift_is_drawn_in_order_of_time_and_explained(busy, visit):
    page = visit(busy)
    drawn = page.locator("#drift polyline").first.get_attribute("points").split()
    across, down = zip(*(map(float, point.split(",")) for point in drawn), strict=True)
    assert list(across) == sorted(across)
    assert min(down[:9]) > max(down[-9:])
    expect(page.locator("#drift")).to_contain_text("call for a refit: 2025-06-17")
    expect(page.locator("#drift figcaption")).to_contain_text(["slang", "topics", "unlikely"])


def test_the_map_says_that_it_is_a_sample_and_leads_to_an_alert(busy, visit):
    page = visit(busy)
    points, diamonds = page.locator("#map circle, #map path"), page.locator("#map path")
    expect(page.locator("#map")).to_contain_text(f"A sample of {points.count()} of the 400")
    assert numbers(page.locator("#map p"))[2:] == [diamonds.count(), 100]
    diamonds.last.click()
    expect_titles(page, [diamonds.last.text_content()])


def test_refused_rows_are_counted_by_reason(write, visit):
    problems = [Problem("a.csv", n, f"{n} cells under 4 columns") for n in range(5, 35)]
    problems += [Problem("\udcff.csv", 2, f"{MARKUP} {'x' * n}") for n in range(25)]
    page = visit(write([], problems=problems))
    page.get_by_text("55 rows were refused").click()
    reasons = page.locator("#refused li")
    expect(reasons.first).to_contain_text("30 rows, such as: 5 cells under 4 columnsa.csv line 5,")
    expect(reasons.nth(1)).to_contain_text(MARKUP)
    assert sum(numbers(each.locator("b"))[0] for each in reasons.all()) == 55


@pytest.fixture(scope="module")
def hostile(write):
    lines = [f"constructor: {text} {MARKUP}" for text in INSULTS[:3]] + [f"{'w' * 200}: hello"]
    marked = within(MARKUP, thread(MARKUP, lines, "__proto__"))
    meta = {"url": "javascript:alert(1)", "__proto__": MARKUP, "page": "https://example.com/a"}
    turned = thread(REVERSING, [f"{REVERSING}: {text} {REVERSING}" for text in INSULTS], "דנה")
    return write(
        [replace(event, meta=meta) for event in marked]
        + within("__proto__", turned)
        + attacks.posts("toString", attacks.one_each("xxxx"), 600)
    )


def test_users_text_stays_text(hostile, visit):
    page = visit(hostile)
    page.select_option("#community", MARKUP)
    row = unfold(page, "constructor → __proto__")
    assert words(row)[1] == f"{INSULTS[0]} {MARKUP}"
    expect(row.locator("dd")).to_contain_text(["javascript:alert(1)", MARKUP])
    link = page.locator("a:not([href^='#'])")
    expect(link).to_have_attribute("href", "https://example.com/a")
    expect(link).to_have_attribute("rel", "noopener noreferrer")
    assert (page.title(), page.locator("img").count()) == ("ucd report", 0)
    row.get_by_role("link", name="__proto__").first.click()
    expect(page.locator("#person dd")).to_have_text(["1 incident", "constructor"])


def test_right_to_left_text_reorders_nothing_around_it(hostile, visit):
    page = visit(hostile, "#community=__proto__")
    row = unfold(page)
    for parts in "summary :is(b, .who > *)", ".comment:nth-child(2) .head > *":
        lefts = row.locator(parts).evaluate_all(LEFTS)
        assert len(lefts) > 3
        assert lefts == sorted(lefts)
    assert words(row)[1] == f"{INSULTS[0]} {REVERSING}"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_in_light_and_dark(hostile, browser, scheme):
    page = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme=scheme)
    page.goto(f"{hostile.url}#person={'w' * 200}&threshold=0.2")
    unfold(page).get_by_text("Mark harmless").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    shade = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(shade) < 128) == (scheme == "dark")
    page.close()
