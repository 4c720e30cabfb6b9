"""Commands that move events and alerts through Kafka."""

import os
import signal
import sys
from typing import Annotated, Literal

from typer import Option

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


def dead_letters(broker: Broker = None, as_json: AsJson = False) -> None:
    """List the records that were not events, with the reason and where they came from.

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


COMMANDS = worker, topics, publish, alerts, dead_letters
