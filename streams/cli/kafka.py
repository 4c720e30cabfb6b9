"""Commands that move events and alerts through Kafka."""

import os
import signal
import sys
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from streams.cli.options import (
    AsJson,
    Broker,
    Device,
    Threshold,
    settings_of,
)
from streams.cli.reading import FileFlags, Files


def worker(broker: Broker = None, threshold: Threshold = None, device: Device = None) -> None:
    """Run the detector on Kafka. Start more workers to scale. Creates missing topics.

    \b
    Example:
      UCD_BROKER=kafka:9092 ucd worker
    """
    signal.signal(
        signal.SIGTERM, lambda *_: os._exit(0)
    )  # until it runs, there is nothing to drain
    settings = settings_of(broker=broker, threshold=threshold, device=device)

    from streams.bus.worker.logs import log_as_json
    from streams.bus.worker.supervisor import Supervisor
    from streams.clock import SYSTEM

    log_as_json(settings.log_level)
    Supervisor(settings, SYSTEM).run()


def topics(broker: Broker = None, as_json: AsJson = False) -> None:
    """Print the topics that workers need, for a cluster where they may not create them.

    \b
    Examples:
      ucd topics
      ucd topics --json
    """
    from streams.bus.kafka import clients, provision
    from streams.bus.kafka.topics import plan_topics
    from streams.cli import views
    from streams.cli.terminal import warn
    from ucd_core.errors import UcdError

    settings, existing = settings_of(broker=broker), {}
    try:
        with clients.admin(settings) as admin:
            existing = provision.describe(admin, settings)
    except UcdError as error:
        warn(f"assuming that the inputs have {settings.partitions} partitions, as {error}")
    views.show(plan_topics(settings, existing), views.topics, as_json)


def publish(
    files: Files,
    reading: FileFlags,
    codec: Annotated[
        Literal["msgpack", "json"], Option(help="How the records are encoded.")
    ] = "msgpack",
    broker: Broker = None,
) -> None:
    """Send events from files or a pipe to the `comments` and `follows` topics.

    \b
    Examples:
      ucd publish events.jsonl
      tail -f events.jsonl | ucd publish -
    """
    from streams.bus.admin import feeds
    from streams.cli.terminal import progress_bar, warn

    settings = settings_of(broker=broker)
    with progress_bar() as progress:
        count = feeds.publish(settings, reading.events(files, progress), codec == "json")
    warn(f"published {count} events")


def alerts(
    follow: Annotated[bool, Option(help="Keep waiting for more alerts.")] = True,
    new: Annotated[bool, Option("--new", help="Skip the alerts that are already there.")] = False,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Print the alerts on `bullying-alerts`, each once, and wait for more.

    \b
    Example:
      ucd alerts --no-follow > alerts.jsonl
    """
    from streams.bus.admin import feeds
    from streams.cli.terminal import say_alerts

    for alert in feeds.read_alerts(settings_of(broker=broker), follow, new):
        say_alerts([alert], as_json)


def forward(
    url: Annotated[str | None, Argument(help="By default, UCD_FORWARD_URL.")] = None,
    to: Annotated[
        Literal["webhook", "coop"] | None, Option(help="What is there. By default, a webhook.")
    ] = None,
    refused: Annotated[
        bool, Option("--refused", help="Send the alerts among the dead letters again, and exit.")
    ] = False,
    broker: Broker = None,
) -> None:
    """Send every alert to a webhook or to Coop, at least once. Needs UCD_FORWARD_SECRET.

    \b
    Example:
      ucd forward https://review.example.org/hooks/ucd
    """
    import asyncio

    from streams.alerts import decode
    from streams.bus.admin import feeds
    from streams.bus.forward.service import Service, send_again
    from streams.bus.kafka.topics import Names
    from streams.bus.worker.logs import log_as_json
    from streams.cli.terminal import say
    from streams.clock import SYSTEM

    settings = settings_of(broker=broker, forward_url=url, forward_to=to)
    log_as_json(settings.log_level)
    if not refused:
        return asyncio.run(Service(settings, SYSTEM).run())
    topic = Names.of(settings).alerts
    letters = [each for each in feeds.read_dead_letters(settings) if each.topic == topic]
    letters.sort(key=lambda each: (each.partition, each.offset))
    found = filter(None, (decode(each.value) for each in letters))
    taken = asyncio.run(send_again(settings, SYSTEM, found))
    say(f"{sum(taken)} of {len(taken)} alerts were taken")
    raise Exit(int(not all(taken)))


def dead_letters(broker: Broker = None, as_json: AsJson = False) -> None:
    """List the records that were not events or verdicts, and the alerts that were refused.

    \b
    Example:
      ucd dead-letters --json
    """
    from streams.bus.admin import feeds
    from streams.cli.terminal import say, say_json, warn, when
    from streams.cli.text import escape_controls

    letter = None
    for letter in feeds.read_dead_letters(settings_of(broker=broker)):
        if as_json or not sys.stdout.isatty():
            say_json([letter])
        else:
            origin = f"{letter.topic} [{letter.partition}] offset {letter.offset}"
            say(escape_controls(f"{when(letter.ts)}  {origin}: {letter.reason}"))
    if letter is None:
        warn("no dead letters")


COMMANDS = worker, topics, publish, alerts, forward, dead_letters
