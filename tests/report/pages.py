"""Reading a report as a moderator does."""

import base64
import gzip
import re
from typing import NamedTuple

from msgspec.structs import replace
from playwright.sync_api import expect

from streams.alerts import Alert
from streams.report.gather import Gatherer


class Report(NamedTuple):
    url: str
    alerts: list[Alert]
    gatherer: Gatherer


def within(community, events):
    return [replace(event, community=community) for event in events]


def expect_titles(page, titles):
    expect(page.locator(".alert summary b")).to_have_text(titles)


def titles(page):
    return sorted(page.locator(".alert summary b").all_inner_texts())


def unfold(page, text=""):
    """Open the first row that says so."""
    row = page.locator(".alert", has=page.locator("summary", has_text=text)).first
    row.locator("summary").click()
    row.locator(".thread").wait_for()
    return row


def words(row):
    return row.locator(".words").all_inner_texts()


def numbers(locator):
    return [int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", locator.inner_text())]


def everything_in(page):
    """The file's text, with its packed parts unpacked."""
    parts = page.locator("template").evaluate_all("(all) => all.map((each) => each.innerHTML)")
    return page.content() + "".join(gzip.decompress(base64.b64decode(p)).decode() for p in parts)
