"""What the workers' group says of itself: its members, their heartbeats and its commits."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from kafka import KafkaAdminClient, errors

from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients, records
from streams.bus.kafka.positions import Partition, Position
from streams.bus.kafka.records import Heartbeat
from streams.clock import Timer
from ucd_core.errors import UcdError

POLL_SECONDS = 0.25
ABSENCE_SECONDS = 60.0
"""How long a command that is waiting bears with there being no worker, as during a restart."""

Answer = TypeVar("Answer")


class NoWorker(UcdError):
    """The group is empty."""

    def __init__(self, also: str = "") -> None:
        super().__init__(f"no worker is running: start `ucd worker`{also}")


def _of_coordinator(control: ControlLog, ask: Callable[[], Answer]) -> Answer:
    """On a new cluster, the first question is what makes the group's coordinator."""
    for _ in range(20):
        with suppress(
            errors.CoordinatorNotAvailableError,
            errors.CoordinatorLoadInProgressError,
            errors.NotCoordinatorError,
        ):
            return ask()
        control.clock.sleep(POLL_SECONDS)
    raise errors.CoordinatorNotAvailableError


def commits(control: ControlLog, admin: KafkaAdminClient) -> dict[Partition, Position]:
    group = control.names.group
    found = _of_coordinator(control, lambda: admin.list_group_offsets(group))[group]
    return {Partition(*tp): Position(at.offset, at.metadata or "") for tp, at in found.items()}


def heartbeats(control: ControlLog) -> dict[str, Heartbeat | None]:
    """Each member of the group, with its latest report."""
    name = control.names.group
    with clients.admin(control.settings) as admin:
        group = _of_coordinator(control, lambda: admin.describe_groups([name]))[name]
    latest: dict[str, Heartbeat | None] = {each["client_id"]: None for each in group["members"]}
    if latest:
        with clients.consumer(control.settings) as reader:
            for record in clients.read_topic(reader, control.names.heartbeats, 20 * len(latest)):
                if (heard := records.unpack(record.value or b"", Heartbeat)).worker in latest:
                    latest[heard.worker] = heard
    return latest


def require_worker(control: ControlLog, also: str = "") -> list[Heartbeat]:
    """The reports of those that have made one."""
    if not (latest := heartbeats(control)):
        raise NoWorker(also)
    return [each for each in latest.values() if each]


def wait_until(control: ControlLog, done: Callable[[list[Heartbeat]], bool]) -> list[Heartbeat]:
    """`done` is asked whenever every member has reported. Returns the reports that pleased it."""
    absence = Timer(control.clock, ABSENCE_SECONDS)
    while True:
        control.refresh()
        if latest := heartbeats(control):
            absence.restart()
            heard = [each for each in latest.values() if each]
            if len(heard) == len(latest) and done(heard):
                return heard
        elif absence.expired:
            raise NoWorker(", which will take up the request")
        control.clock.sleep(POLL_SECONDS)
