"""Commands that tune a review queue: verdicts, thresholds and communities' rules."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streams.cli.options import (
    AsJson,
    Broker,
    Chosen,
    LabelFile,
    ModelFolder,
    Reader,
    VerdictFile,
    control_of,
    model_of,
    settings_of,
    verdicts_in,
)
from streams.cli.reading import FileFlags, OrFiles
from ucd_core.errors import UcdError


def verdict(
    name: Annotated[str | None, Argument(metavar="ID", help="Of an alert or an incident.")] = None,
    word: Annotated[
        Literal["bullying", "harmless"] | None, Argument(metavar="bullying|harmless")
    ] = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="Send every verdict in this file.")
    ] = None,
    broker: Broker = None,
) -> None:
    """Say whether an alert was right. `harmless` quiets the same people in that session.

    \b
    Examples:
      ucd verdict 0da5bf9b5aaf212b93ff4073 harmless
      ucd verdict --file verdicts.jsonl
    """
    from streams.bus.admin import feeds
    from streams.cli.terminal import say
    from streams.clock import SYSTEM
    from streams.verdicts import Verdict

    settings = settings_of(broker=broker)
    if file and not name:
        feeds.send_verdicts(settings, verdicts := verdicts_in(file))
        return say(f"sent {len(verdicts)} verdicts")
    if file or not (name and word):
        raise UcdError("give an id and then bullying or harmless; or --file alone")
    if not (alert := feeds.find_alert(settings, name)):
        raise UcdError(f"no alert or incident has the id {name}: `ucd alerts` lists those kept")
    feeds.send_verdicts(settings, [Verdict(alert.incident, alert.session_id, word, SYSTEM.now())])
    return say(f"incident {alert.incident} is {word}")


def threshold(
    reading: FileFlags,
    files: OrFiles = None,
    budget: Annotated[
        float | None, Option(min=0, metavar="N", help="The alerts a day that you can review.")
    ] = None,
    community: Annotated[str | None, Option(metavar="NAME", help="Count only its alerts.")] = None,
    verdicts: VerdictFile = None,
    labels: LabelFile = None,
    events: Annotated[
        int, Option(min=1, metavar="N", help="From a cluster, replay at most so many.")
    ] = 100_000,
    model: ModelFolder = None,
    reader: Reader = None,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Show the alerts a day, and their precision, at each threshold; and suggest one.

    \b
    Examples:
      ucd threshold --budget 50
      ucd threshold events.jsonl --verdicts verdicts.jsonl --budget 50
    """
    from streams.cli import views
    from streams.cli.terminal import progress_bar
    from streams.detect.alerting.policy import Policy
    from streams.formats.labels import read_labels
    from streams.offline.threshold import advise

    settings = settings_of(reader=reader, broker=broker)
    judged = verdicts_in(verdicts)
    known = read_labels(labels, reading.encoding) if labels else {}
    with progress_bar() as progress:
        if files:
            scorer, policy = model_of(settings, model), Policy.of(settings)
            batches = reading.events_for(scorer, files, progress)
        else:
            from streams.bus.admin import explain, recent, workers
            from streams.bus.control.tables import judged_reviews

            with control_of(broker) as control:
                progress("replaying recent traffic", 0, 0)
                heard = list(filter(None, workers.heartbeats(control).values()))
                scorer = (
                    model_of(settings, model)
                    if model
                    else explain.live_model(control, settings.device, settings.reader)
                )
                policy = explain.live_policy(control, heard)
                batches = recent.recent_events(control, events)
                judged += [each.verdict for each in judged_reviews(control) if each.verdict]
        found = advise(
            scorer,
            policy,
            batches,
            verdicts=judged,
            labels=known,
            budget=budget,
            community=community,
        )
    views.show(found, views.advice, as_json)


def communities(
    action: Annotated[Literal["show", "apply", "reset"], Argument()] = "show",
    file: Annotated[
        Path | None, Argument(metavar="[TOML]", help="By default, the file of settings.")
    ] = None,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Show the communities' rules, apply new ones to every worker, or reset to each one's own.

    \b
    Examples:
      ucd communities apply ucd.toml
      ucd communities
    """
    from streams.bus.admin.communities import put_in_force
    from streams.bus.kafka import provision, topics
    from streams.cli import views
    from streams.cli.terminal import say
    from streams.settings import FILE_VARIABLE, communities_in

    settings, tables = settings_of(broker=broker), None
    if action == "show":
        with control_of(broker) as control:
            shown = {n: c.model_dump(exclude_defaults=True) for n, c in control.communities.items()}
        return views.show(shown, views.communities, as_json)
    if action == "apply":
        tables = communities_in(file) if file else settings.communities
        if not (tables or file or Chosen.config or os.environ.get(FILE_VARIABLE)):
            raise UcdError("there are no rules to apply: name a file of [communities.NAME] tables")
        provision.create_missing(settings, topics.Names.of(settings).control)
    with control_of(broker) as control:
        count = put_in_force(control, tables)
    what = "their own rules" if tables is None else f"{len(tables)} communities' rules"
    return say(f"{count} workers now use {what}" if count else f"workers will use {what}")


COMMANDS = verdict, threshold, communities
