"""What commands print: readable on a terminal, and JSON Lines in a pipe."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import msgspec
import typer

from streams.alerts import Alert
from streams.cli.text import escape_controls
from ucd_core.progress import Progress, silent

QUOTED = 200
_COLOURS = {"raised": "yellow", "escalated": "red", "cleared": "green"}


def when(ts: float) -> str:
    try:
        return f"{datetime.fromtimestamp(0, UTC) + timedelta(seconds=ts):%Y-%m-%d %H:%M:%S} UTC"
    except OverflowError:
        return f"{ts:.0f} s"


def quoted(text: str) -> str:
    return escape_controls(
        text if len(text) <= QUOTED else f"{text[: QUOTED // 2]} … {text[-QUOTED // 2 :]}"
    )


def say(line: str) -> None:
    """Print to standard output. A reader that leaves, like `head`, ends the command quietly."""
    try:
        typer.echo(line, file=sys.stdout)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit from None


def warn(message: object) -> None:
    print(escape_controls(str(message)), file=sys.stderr)


def say_json(records: Iterable[object]) -> None:
    lines = [msgspec.json.encode(record).decode() for record in records]
    if lines:
        say("\n".join(map(_escaped, lines)))


def _escaped(line: str) -> str:
    """JSON leaves C1 controls as they are, and a terminal would obey them."""
    return line if line.isascii() and "\x7f" not in line else escape_controls(line, as_json=True)


def say_alerts(alerts: list[Alert], as_json: bool) -> None:
    if as_json or not sys.stdout.isatty():
        return say_json(alerts)
    for alert in alerts:
        status = typer.style(alert.status.upper(), fg=_COLOURS[alert.status], bold=True)
        where = (
            f"campaign in {len(alert.sessions)} sessions" if alert.sessions else alert.session_id
        )
        where = f"{where} in {alert.community}" if alert.community else where
        about = ", ".join(alert.categories) or alert.reason or ""
        line = f"{where}  score {alert.score:.2f}  {alert.comment_count} comments  {when(alert.ts)}"
        say(f"{status} {escape_controls(f'{line}  {about}'.rstrip())}")
        if alert.aggressors or alert.target_user_id:
            people = ", ".join(alert.aggressors) or "(unclear)"
            say(escape_controls(f"  {people} -> {alert.target_user_id or '(unclear)'}"))
        for item in alert.evidence:
            who = f"{item.user_id} in {item.session_id}" if alert.sessions else item.user_id
            text = quoted(item.text) or "(the text is gone)"
            say(f"  {item.weight:.2f} {escape_controls(who)}: {text}")
        link = (alert.meta or {}).get("url", "")
        say(escape_controls(f"  incident {alert.incident}  {link}".rstrip()))
        say("")
    return None


@contextmanager
def progress_bar(log: bool = False) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere nothing or, with `log`, a line as each stage ends."""
    if not sys.stderr.isatty():
        yield _log_stage if log else silent
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns,
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=escape_controls(stage), completed=done, total=total or None
        )


def _log_stage(stage: str, done: int, total: int) -> None:
    if total and done == total:
        warn(f"{stage}: done")
