"""What an opened incident or campaign shows."""

from itertools import count

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from streams.events import Delete
from streams.report import authors, listing, threads
from streams.settings import DAY
from tests.report.pages import everything_in, numbers, titles, unfold, words
from tests.support import attacks
from tests.support.attacks import THREAT, A, B, C, D, E, F, chat, filler
from tests.support.traffic import INSULTS, SMALL_TALK, START, said, thread

BATCHES = pytest.mark.parametrize("batch", [3, 100_000])


@BATCHES
def test_each_episode_has_its_own_score_people_and_comments(write, visit, batch):
    ids, grave, mild = count(), [THREAT, C, D, E], [A, B]
    events = chat("room", [f"x@ann: {text}" for text in grave], numbers=ids)
    events += chat(
        "room", [f"y@bob: {text}" for text in mild] + filler(2), START + 30 * DAY, 20, ids
    )
    events += chat("room", filler(5), START + 60 * DAY, numbers=ids)
    page = visit(report := write(events, batch=batch))
    first, second = unfold(page, "x → ann"), unfold(page, "y → bob")
    assert (words(first), words(second)) == (grave, mild + SMALL_TALK[:2])
    expect(first.locator("summary")).to_contain_text("severe")
    expect(second.locator("summary")).to_contain_text(f"raised {report.alerts[-1].score:.2f}")
    expect(second.locator(".coverage")).to_have_text("Showing all 4 comments.")


def test_a_delete_in_a_later_episode_brings_none_of_its_comments(write, visit):
    events = said("s", [A, B], ["x"]) + said("s", SMALL_TALK[:1], ["p"], START + 30 * DAY, first=2)
    row = unfold(visit(write([*events, Delete(START + 31 * DAY, "s", "c0")])), "cleared")
    assert words(row) == [B]
    expect(row.locator(".coverage")).to_have_text("Showing all 2 comments.")


def test_two_attacks_at_once_are_two_rows(write, visit):
    page = visit(write(attacks.events_of("two_attacks_at_once")))
    row = unfold(page, "y → bob")
    assert row.locator(".comment b").all_inner_texts() == ["y"] * 3
    assert numbers(row.locator(".coverage")) == [3, 6, 3]


@pytest.mark.parametrize("batch", [50, 100_000])
def test_a_long_thread_says_what_it_leaves_out_and_find_knows_who_was_there(
    write, visit, skimming, batch
):
    texts = SMALL_TALK * 40 + INSULTS * 50 + SMALL_TALK * 4
    page = visit(report := write(said("long", texts), skimming, batch))
    row = unfold(page)
    expect(row.locator("summary")).to_contain_text("520 comments")
    assert numbers(row.locator(".coverage")) == [200, 520, 320]
    assert row.locator(".comment").count() == 200
    shown = row.locator(".comment b").all_inner_texts()
    assert {item.user_id for alert in report.alerts for item in alert.evidence} <= set(shown)
    expect(row.locator("svg")).to_contain_text("scores)")
    page.fill("#find", "long-u0")
    assert ("long-u0" in shown, titles(page)) == (False, ["long"])


def test_it_shows_times_replies_and_who_defends(write, visit):
    lines = [f"x: {A}", f"x: {B}", "wren>1: leave her alone", f"mina>0: {D}", "kai@Mina: hello"]
    row = unfold(visit(write(thread("s", lines, "mina"))))
    _, attack, _, defence, answer, greeting = row.locator(".head").all_inner_texts()
    assert attack.startswith("#2 x aggressor 2025-06-15 15:06:40")
    assert defence.startswith("#4 wren defends replies to x (#3) 2025-06-15 15:07:20")
    assert answer.startswith("#5 mina target answers back replies to x (#2)")
    assert greeting.startswith("#6 kai mentions mina")
    assert row.locator("dd").all_inner_texts()[:3] == ["mina", "x", "wren"]
    assert row.locator(".comment.attacks").count() == 2
    assert "pathetic" in row.locator(".words span").all_inner_texts()


@BATCHES
def test_deleted_and_edited_text_is_not_in_the_file(write, visit, batch):
    events = said("s", [*INSULTS, SMALL_TALK[0]], ["x"])
    events += [Delete(START + 200, "s", "c0"), Delete(START + 201, "s", "c1", "author")]
    events += [replace(events[2], ts=START + 202, text=SMALL_TALK[1])]
    events += [Delete(START + 203, "s", "c6", "author")]
    events += [*said("wiped", [A, B], ["y"]), Delete(START + 300, "wiped")]
    page = visit(write(events, batch=batch))
    row = unfold(page, "7 comments")
    first, second, third, *_ = row.locator(".comment").all_inner_texts()
    assert first.endswith("Deleted by a moderator.")
    assert second.endswith("Deleted by its author.")
    assert "edited" in third
    assert words(row) == [SMALL_TALK[1], D, E, F]
    expect(unfold(page, "wiped").locator(".coverage")).to_have_text("Showing all 2 comments.")
    held = everything_in(page)
    assert [w for w in ("brainless", "worm", "clown", "waste", "cafe") if w in held] == [
        "brainless"
    ]


def test_a_delete_is_heard_after_the_session_has_forgotten_it(write, visit, skimming):
    events = [*said("s", INSULTS, ["x"]), Delete(START + 200, "s", "c0", "author")]
    events += said("s", SMALL_TALK[:1] * 2300, ["p"], START + 2 * DAY, first=6)
    page = visit(write(events, skimming))
    assert words(unfold(page))[:5] == INSULTS[1:]


@BATCHES
def test_a_campaign_has_every_comment_with_its_session_and_time(write, visit, batch):
    events = attacks.posts("june", attacks.one_each("x" * 13), DAY, calm=0)
    events.append(Delete(START + 14 * DAY, f"june/{START}-0", "c0", "author"))
    row = unfold(visit(write(events, batch=batch)), "campaign in 13 sessions")
    expect(row.locator(".coverage")).to_have_text("Showing all 13 hostile comments.")
    assert words(row) == (INSULTS * 3)[1:13]
    expect(row.locator(".head").last).to_contain_text(f"in june/{START}-12 2025-06-27 15:06:41")


def test_a_campaign_in_busy_sessions_keeps_its_text(write, visit, skimming):
    remarks = [[("x", text), *[("fan", SMALL_TALK[0])] * 70] for text in INSULTS * 3]
    events = attacks.posts("june", remarks, DAY, calm=0)
    events = [replace(e, ts=e.ts + DAY * 1.5) if e.user_id == "fan" else e for e in events]
    events.append(Delete(START + 20 * DAY, f"june/{START}-0", "c0"))
    assert words(unfold(visit(write(events, skimming)), "campaign")) == (INSULTS * 3)[1:]


def test_a_long_comment_is_cut_around_its_attack_and_says_so(write, visit, skimming):
    long = f"{'see you at seven ' * 200}{A}{' thanks for sharing' * 200}"
    row = unfold(visit(write(said("s", [B, C, D, long], ["x"]), skimming)))
    expect(row.locator(".comment").last).to_contain_text(f"2,000 of {len(long):,} characters")
    assert A in words(row)[-1]


def test_a_report_with_too_much_in_it_says_what_it_holds(write, visit, skimming, monkeypatch):
    monkeypatch.setattr(threads, "IN_FULL", 1)
    monkeypatch.setattr(threads, "IN_BRIEF", 1000)
    monkeypatch.setattr(threads, "IN_A_PART", 2)
    for module in authors, listing:
        monkeypatch.setattr(module, "MOST_AUTHORS", 3)
    events = [e for name in "abc" for e in said(name, SMALL_TALK + INSULTS)]
    page = visit(write(events, skimming))
    assert numbers(page.locator("#limits")) == [1, 1, 1, 3, 3]
    for summary in page.locator(".alert summary").all():
        summary.click()
    expect(page.locator(".coverage")).to_contain_text(["all 11", "5 of 11", "0 of 11"])
