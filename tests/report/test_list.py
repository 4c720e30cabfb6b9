"""Finding, filtering, linking and marking."""

import time

import pytest
from playwright.sync_api import expect

from streams.events import Delete
from streams.formats.verdicts import read_verdicts
from tests.report.pages import expect_titles, titles, unfold, within, words
from tests.support import attacks
from tests.support.attacks import HOUR, THREAT, A, B, C
from tests.support.traffic import INSULTS, SMALL_TALK, START, said, thread

CAMPAIGN = "campaign in 4 sessions"
ALL = [CAMPAIGN, "mild", "removed", "threats"]


@pytest.fixture(scope="module")
def report(write):
    threats = [f"annabel: {SMALL_TALK[0]}", f"x: {A}", f"x: {THREAT}", f"x: {B}", f"x: {C}"]
    mild = [f"Ann: {SMALL_TALK[0]}", f"y: {A}", f"y: {B}", "bea: leave him alone"]
    return write(
        [
            *within("school", thread("threats", threats, "bea")),
            *within("games", thread("mild", mild, "cy")),
            *said("removed", INSULTS, ["z"]),
            Delete(START + HOUR, "removed"),
            *within("games", attacks.posts("june", attacks.one_each("xxxx"), HOUR)),
            *thread("lone", [f"loner: {C}"], "bea"),
        ]
    )


def test_a_cleared_alert_comes_last_whatever_its_score(report, visit):
    page = visit(report)
    rows = page.locator(".alert summary > .tag").all_inner_texts()
    scores = [float(row.split()[1]) for row in rows]
    assert [row.startswith("cleared") for row in rows] == [False, False, False, True]
    assert scores[0] > scores[1] > scores[2] < scores[3]
    expect(page.locator("#summary")).to_contain_text("3 incidents and 1 campaign. 3 of 8 sessions")


def test_find_takes_whole_ids_and_knows_who_only_commented(report, visit):
    page, escalation = visit(report), next(a for a in report.alerts if a.status == "escalated")
    for wanted, found in {
        "ann": ["mild"],
        " @ANNABEL ": ["threats"],
        "x": [CAMPAIGN, "threats"],
        f"june/{START}-1": [CAMPAIGN],
        escalation.alert_id: [escalation.session_id],
        "mil": [],
        "anna": [],
    }.items():
        page.fill("#find", wanted)
        assert titles(page) == found, wanted
    expect(page.locator("#suggested a")).to_have_text(["annabel"])


def test_each_filter_narrows_the_list(report, visit):
    page = visit(report)
    for label, choice, found in [
        ("Category", "threat", ["threats"]),
        ("Community", "games", [CAMPAIGN, "mild"]),
        ("Kind", "campaigns", [CAMPAIGN]),
        ("Show", "cleared", ["removed"]),
        ("Show", "standing", [CAMPAIGN, "mild", "threats"]),
    ]:
        page.get_by_label(label, exact=True).select_option(label=choice)
        assert titles(page) == found
        page.click("#clear")
    assert titles(page) == ALL


def test_back_forward_and_reload_agree_with_the_controls(report, visit):
    page = visit(report)
    page.locator("#find").press_sequentially("bea")
    page.select_option("#community", "games")
    unfold(page, "mild")
    page.goto("about:blank")
    for step, find, community, found, opened in [
        (page.go_back, "bea", "games", ["mild"], 1),
        (page.go_back, "bea", "games", ["mild"], 0),
        (page.go_back, "bea", "", ["threats", "mild"], 0),
        (page.reload, "bea", "", ["threats", "mild"], 0),
        (page.go_back, "", "", [""] * 4, 0),
        (page.go_forward, "bea", "", ["threats", "mild"], 0),
    ]:
        step()
        expect(page.locator(".alert summary b")).to_contain_text(found)
        expect(page.locator(".alert")).to_have_count(len(found))
        expect(page.locator(".alert[open]")).to_have_count(opened)
        assert (page.input_value("#find"), page.input_value("#community")) == (find, community)


def test_a_link_opens_its_alert_by_any_of_its_ids(report, visit):
    page = visit(report, "#community=games")
    link = unfold(page, "mild").get_by_text("Link to this alert").get_attribute("href")
    cleared = next(alert for alert in report.alerts if alert.status == "cleared")
    for fragment, title in (link, "mild"), (f"#alert={cleared.alert_id}", "removed"):
        expect(visit(report, fragment).locator("[open] > summary:focus b")).to_have_text(title)
    visit(report, "#alert=nothing&category=nothing&page=9&threshold=x&%")
    expect(page.locator("#missing")).to_have_text("This report has no alert nothing.")
    assert titles(page) == ALL


def test_a_person_has_a_page(report, visit):
    page = visit(report)
    unfold(page, "threats").get_by_role("link", name="bea").first.click()
    expect(page.locator("#person h2:focus")).to_have_text("bea")
    expect_titles(page, ["threats", "mild"])
    facts = page.locator("#person dl > *").all_inner_texts()
    assert facts == ["As target", "1 incident", "As defender", "1 incident", "Attacked by", "x"]
    page.get_by_text("Received 1 other hostile comment").click()
    page.locator("#person .comment").wait_for()
    assert words(page.locator("#person")) == [C]
    page.locator("#person dd a").click()
    expect(page.locator("#person dd")).to_have_text(["1 incident and 1 campaign", "bea, june"])
    page.go_back()
    expect(page.locator("#person h2")).to_have_text("bea")


def test_marks_survive_a_reload_can_be_undone_and_save_as_verdicts(report, visit):
    page, began = visit(report), time.time()
    for title, presses in {
        "threats": ["harmless", "bullying"],
        "mild": ["bullying", "bullying"],
        CAMPAIGN: ["harmless"],
    }.items():
        row = unfold(page, title)
        for verdict in presses:
            row.get_by_role("button", name=f"Mark {verdict}").click()
    page.reload()
    expect(page.locator("#marked")).to_have_text("2 of 4 marked: 1 bullying, 1 harmless")
    expect(page.get_by_role("button", pressed=True)).to_have_count(2)
    page.select_option("#mark", "unmarked")
    assert titles(page) == ["mild", "removed"]
    with page.expect_download() as download:
        page.click("#save")
    assert download.value.suggested_filename == "verdicts.jsonl"
    saved = read_verdicts(str(download.value.path()))
    threats = next(alert for alert in report.alerts if alert.session_id == "threats")
    campaign = attacks.campaigns(report.alerts)[-1]
    assert [(each.incident_id, each.session_id, each.verdict) for each in saved] == [
        (threats.incident_id, "threats", "bullying"),
        (campaign.incident_id, campaign.session_id, "harmless"),
    ]
    assert all(began - 1 < each.ts < time.time() + 1 for each in saved)


def test_marks_stay_out_of_another_report_with_the_same_ids(write, visit, skimming):
    one, other = (write(said("s", INSULTS, [user]), skimming) for user in "xy")
    assert one.alerts[0].incident_id == other.alerts[0].incident_id
    unfold(visit(one)).get_by_text("Mark harmless").click()
    expect(visit(other).locator("#marked")).to_have_text("0 of 1 marked")
    expect(visit(one).locator("summary .marked")).to_have_text("marked harmless")


def test_it_says_so_when_the_browser_will_not_store_marks(report, visit):
    page = visit(report)
    expect(page.locator("#unstored")).to_be_empty()
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    unfold(page).get_by_text("Mark bullying").click()
    expect(page.locator("#unstored")).to_contain_text("will not store your marks")
    expect(page.locator("#save")).to_be_enabled()


def test_an_alert_is_found_read_and_marked_by_keyboard(report, visit):
    page = visit(report)
    assert "pathetic" not in page.inner_text("body")
    page.keyboard.press("Tab")
    page.keyboard.type("mild")
    for _ in range(7):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".words").nth(2)).to_have_text(A)
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.locator("button:focus")).to_have_attribute("aria-pressed", "true")
