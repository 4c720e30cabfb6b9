"""What a report costs, and how fast it opens: python -m benchmarks.report [--sessions N]

With --picture docs/report.png, it takes the README's picture instead. Needs Chromium.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.common import header, row, timed
from benchmarks.traffic import START
from streams.events import Comment, Event, Post
from tests.support.cluster import UCD, write_events
from ucd_core.seeds import generate

COMMENTS = 5
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def sessions(count: int, hostile: float) -> Iterator[Event]:
    """A post every ten seconds, with five comments. Under a `hostile` share, three are attacks."""
    rng, pool = random.Random(0), generate(20_000, seed=99)
    kind = [each.text for each in pool if each.hostility < 0.1]
    cruel = [each.text for each in pool if each.hostility > 0.8]
    for number in range(count):
        name, ts, attacked = f"session-{number}", START + 10 * number, rng.random() < hostile
        owner, *users = (f"user-{rng.randrange(2 * count)}" for _ in range(1 + COMMENTS))
        yield Post(ts, name, owner, rng.choice(kind), community=f"community-{number % 50}")
        for at, user in enumerate(users):
            text = f"{rng.choice(cruel if attacked and at >= 2 else kind)} {rng.randrange(10**6)}"
            yield Comment(ts + 1 + at, name, f"c{at}", user, text)


def scan(*arguments: object) -> tuple[float, float]:
    """Seconds of CPU, and the most megabytes in memory."""
    command = [*UCD, "scan", "--reader", "off", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit("the scan failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def visit(browser: Browser, report: Path) -> tuple[int, float, float]:
    """In a new tab: the rows; seconds until the list is painted; and then until Find answers."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        opening = timed(lambda: (page.goto(report.as_uri()), page.evaluate(PAINTED)))
        finding = timed(lambda: (page.fill("#find", "user-7"), page.evaluate(PAINTED)))
        return page.evaluate("records.length"), opening, finding


def measure(browser: Browser, folder: Path, count: int, shares: list[float]) -> None:
    header("attacked", "listed", "file", "opens in", "first Find", "scan", "with `--report`")
    for share in shares:
        events, report = (
            write_events(folder / "e.jsonl", sessions(count, share)),
            folder / f"{share}.html",
        )
        scans = scan(events), scan(events, "--report", report)
        listed, *times = map(
            statistics.median, zip(*(visit(browser, report) for _ in range(5)), strict=True)
        )
        row(
            f"{share:.0%}",
            f"{listed:,}",
            f"{report.stat().st_size / 1e6:.1f} MB",
            *(f"{seconds:.2f} s" for seconds in times),
            *(f"{seconds:.0f} s, {megabytes:,.0f} MB" for seconds, megabytes in scans),
        )


def take_picture(browser: Browser, folder: Path, picture: Path) -> None:
    """The sample's report, with its first alert opened."""
    report = folder / "r.html"
    subprocess.run([*UCD, "demo", "--report", report], stdout=subprocess.DEVNULL, check=True)
    page = browser.new_page(viewport={"width": 1280, "height": 900}, device_scale_factor=0.8)
    page.goto(report.as_uri())
    page.locator(".alert summary").first.click()
    page.wait_for_selector(".comment")
    page.screenshot(path=picture, full_page=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--attacked", type=float, nargs="*", default=[0.02, 0.3, 1])
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if options.picture:
            take_picture(browser, Path(folder), options.picture)
        else:
            measure(browser, Path(folder), options.sessions, options.attacked)


if __name__ == "__main__":
    main()
