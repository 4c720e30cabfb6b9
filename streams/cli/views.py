"""The operator's data as lines for a person to read."""

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from streams.cli.terminal import quoted, say, say_json, when
from streams.cli.text import escape_controls

if TYPE_CHECKING:
    from streams.bus.admin.models import Catalogue
    from streams.bus.admin.status import Status
    from streams.bus.kafka.records import Refit
    from streams.bus.kafka.topics import Plan
    from streams.detect.explanation import Explanation
    from streams.detect.people.account import Account
    from streams.offline.threshold import Advice

Data = TypeVar("Data")


def show(data: Data, view: Callable[[Data], Iterator[str]], as_json: bool) -> None:
    if as_json:
        say_json([data])
    else:
        say("\n".join(map(escape_controls, view(data))))


def refit(found: "Refit") -> Iterator[str]:
    outcome = " ".join(filter(None, (found.state, found.version)))
    yield f"{outcome}{': ' if found.detail else ''}{found.detail} ({found.cause}, {when(found.at)})"
    if found.figures:
        yield "  " + ", ".join(f"{name} {value:g}" for name, value in found.figures.items())


def status(found: "Status") -> Iterator[str]:
    hold = (
        " (frozen)" if found.frozen else " (held by a rollback)" if found.held_by_rollback else ""
    )
    shifts = ", ".join(f"{signal} {shift:+.2f}" for signal, shift in found.drift.items())
    alarm = f"; last alarm {when(found.last_drift)}" if found.last_drift else ""
    alarm += ", with no new model since" * found.drift_unanswered
    yield f"model       {found.model}{hold}"
    yield f"lag         {found.lag} records"
    if found.last_loss:
        yield (
            f"lost        {found.lost_records} records, which Kafka deleted before they were read; "
            f"last noticed {when(found.last_loss)}"
        )
    raised, events = found.alerts_last_hour, found.comments_last_hour
    yield f"alerts      {raised} raised in the last hour, from {events} events"
    yield f"drift       {shifts or 'nothing observed yet'}{alarm}"
    yield f"last refit  {next(refit(found.last_refit)) if found.last_refit else 'none'}"
    yield from _precision(found)
    yield f"workers     {len(found.workers)}"
    for each in found.workers:
        work = f"partitions {each.partitions}, {each.open_sessions} sessions, {each.model}"
        yield f"  {each.id}: {work if each.ready else 'starting'}"
        if each.model_error:
            yield f"    {each.model_error}"


def _share(precision: float | None, low: float | None, high: float | None, count: int) -> str:
    return f"{precision:.0%} of {count} ({low:.0%} to {high:.0%})" if count else ""


def _precision(found: "Status") -> Iterator[str]:
    for row in found.precision:
        share = _share(row.precision, row.low, row.high, row.verdicts)
        if row.community:
            yield (
                f"    {row.category}: {share}" if row.category else f"  in {row.community}: {share}"
            )
        else:
            yield f"  {row.category}: {share}" if row.category else f"precision   {share}"
    if found.unmatched_verdicts:
        yield f"verdicts    {found.unmatched_verdicts} are about no known alert"


def advice(found: "Advice") -> Iterator[str]:
    within = f", for {_table(found.community)}" if found.community else ""
    yield f"{found.comments} comments over {found.days:g} days{within}"
    yield "threshold  alerts   a day  precision, of those reviewed"
    for row in found.thresholds:
        share = _share(row.precision, row.low, row.high, row.reviewed)
        notes = ["current"] * (row.threshold == found.current)
        notes += ["suggested"] * (row.threshold == found.suggested)
        figures = f"{row.threshold:9g} {row.alerts:7} {row.alerts_a_day:7.1f}  {share:30}"
        yield f"{figures}{', '.join(notes)}".rstrip()
    if found.budget is None:
        yield "Pass --budget N for the threshold that brings at most N alerts a day."
    elif found.suggested is None:
        yield f"No threshold keeps to {found.budget:g} a day. Try a community's own rules."
    else:
        table = f" under {_table(found.community)}" if found.community else ""
        yield f"For at most {found.budget:g} a day, set threshold = {found.suggested:g}{table}"


def _table(community: str) -> str:
    return f"[communities.{json.dumps(community, ensure_ascii=False)}]"


def communities(tables: dict[str, dict[str, object]]) -> Iterator[str]:
    """As TOML, ready to edit."""
    if not tables:
        yield "# No community has rules of its own."
    for name, table in tables.items():
        yield _table(name)
        yield from (
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()
        )


def catalogue(found: "Catalogue") -> Iterator[str]:
    for each in found.models:
        made = f"{when(each.at)}  " if each.at else ""
        yield f"{'*' if each.active else ' '} {each.version:22}{made}{each.source}"
    for outcome in found.refits:
        yield from refit(outcome)


def topics(plans: list["Plan"]) -> Iterator[str]:
    yield "# Leave out any setting on a command's second line that your service refuses."
    for plan in plans:
        needed, optional = (
            " ".join(f"--config {name}={value}" for name, value in config.items())
            for config in (plan.config, plan.optional)
        )
        yield (
            'kafka-topics.sh --bootstrap-server "$UCD_BROKER" --create --if-not-exists '
            f"--topic {plan.name} --partitions {plan.partitions} {needed} \\"
        )
        yield f"  {optional}"


def account(found: "Explanation") -> Iterator[str]:
    yield f"{found.session_id}: score {found.score:.2f} from {found.model}"
    yield found.reason
    if found.community:
        yield f"Community: {found.community}"
    for rule in found.rules:
        yield f"Rule, {rule}"
    for each in found.incidents:
        kinds = f" ({', '.join(each.categories)})" if each.categories else ""
        yield f"Incident {each.incident_id}: {each.status}, score {each.score:.2f}{kinds}"
        yield f"  Aggressors: {', '.join(each.aggressors) or 'unclear'}"
        yield f"  Target: {each.target_user_id or 'unclear'}"
    if found.aggressors and not found.incidents:
        yield f"Aggressors: {', '.join(found.aggressors)}"
        yield f"Target: {found.target_user_id or 'unclear'}"
    yield "weight  score  read  comment"
    for step in found.comments:
        words = f"  [{', '.join(step.words)}]" if step.weight >= 0.25 else ""
        kinds = f"  ({', '.join(step.categories)})" if step.categories else ""
        kinds += "  (as first written)" * step.retracted
        kinds += "".join(f"  (rule {rule})" for rule in step.rules)
        figures = f"{step.weight:6.2f} {step.score:6.2f}  {'yes' if step.read else 'no':4}"
        yield f"{figures}  {step.user_id}: {quoted(step.text)}{words}{kinds}"


def person(found: "Account") -> Iterator[str]:
    for each in found.campaigns:
        people = f"{', '.join(each.aggressors) or 'unclear'} -> {each.target_user_id}"
        yield f"Campaign {each.incident_id}: {each.status}, {people}"
    for verb, comments in ("received", found.received), ("sent", found.sent):
        sessions = {comment.session_id for comment in comments}
        yield f"{verb.title()}: {len(comments)} hostile comments in {len(sessions)} sessions"
        for said in comments:
            people = f"{said.user_id} -> {said.target_user_id}"
            text = quoted(said.text) or "(the text is gone)"
            yield f"  {when(said.ts)}  {said.weight:.2f}  {said.session_id}  {people}: {text}"
