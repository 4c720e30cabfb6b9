"""`ucd status`: the workers, their backlog, what was lost, and the model."""

from typing import NamedTuple

import msgspec
from kafka import TopicPartition
from kafka.admin import OffsetSpec

from streams.bus.admin import workers
from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients, positions, provision
from streams.bus.kafka.failures import MissingTopic
from streams.bus.kafka.positions import Loss, Partition, Position, bookmark_name
from streams.bus.kafka.records import Refit
from streams.detect.reviews.precision import Precision, Tally, precision_of


class WorkerStatus(msgspec.Struct):
    """One member of the group. One that has not yet reported has only its id."""

    id: str
    ready: bool
    model: str | None = None
    model_error: str | None = None
    partitions: list[int] = []
    open_sessions: int = 0


class Status(msgspec.Struct, kw_only=True):
    """What `ucd status --json` prints."""

    workers: list[WorkerStatus]
    lag: int
    lost_records: int
    last_loss: float | None
    model: str
    frozen: bool
    held_by_rollback: bool
    drift: dict[str, float]
    last_drift: float | None
    drift_unanswered: bool
    last_refit: Refit | None
    comments_last_hour: int
    alerts_last_hour: int
    precision: list[Precision]
    unmatched_verdicts: int


class Backlog(NamedTuple):
    """Input records that no checkpoint covers yet: those that wait, and those that are gone."""

    lag: int
    losses: list[Loss]


def backlog(control: ControlLog) -> Backlog:
    """Records behind an open transaction count as waiting, so that a stuck one shows."""
    with clients.admin(control.settings) as admin:
        topics, inputs = provision.describe(admin, control.settings), []
        for name in control.names.inputs():
            if name not in topics:
                raise MissingTopic(name)
            inputs += [TopicPartition(name, number) for number in range(topics[name].partitions)]
        commits = workers.commits(control, admin)
        starts, ends = (
            admin.list_partition_offsets(dict.fromkeys(inputs, spec))
            for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
    lag, losses, bookmarks, now = 0, [], control.every(Position), control.clock.now()
    for tp in inputs:
        where, identity = Partition(*tp), topics[tp.topic].identity
        known = commits.get(where), bookmarks.get(bookmark_name(where))
        position, loss = positions.resume(where, identity, starts[tp].offset, *known, now)
        lag += max(ends[tp].offset - position.offset, 0)
        losses += [loss] if loss else []
    return Backlog(lag, losses)


def status(control: ControlLog) -> Status:
    latest, (lag, unreported) = workers.heartbeats(control), backlog(control)
    heard = [each for each in latest.values() if each]
    losses, tallies = control.every(Loss), control.every(Tally).values()
    if not any(each.ready for each in heard):  # a running worker is ahead of its commits
        losses |= {loss.name: loss for loss in unreported}
    return Status(
        workers=[
            WorkerStatus(name, w.ready, w.model, w.model_error, w.partitions, w.open_sessions)
            if w
            else WorkerStatus(name, False)
            for name, w in sorted(latest.items())
        ],
        lag=lag,
        lost_records=sum(loss.records for loss in losses.values()),
        last_loss=max((loss.at for loss in losses.values()), default=None),
        model=control.active.version,
        frozen=control.frozen,
        held_by_rollback=control.active.held,
        drift=control.drift.shifts,
        last_drift=control.drift.last_alarm,
        drift_unanswered=bool(control.drift.unanswered),
        last_refit=next(reversed(control.refits), None),
        comments_last_hour=sum(each.comments_last_hour for each in heard),
        alerts_last_hour=sum(each.raised_last_hour for each in heard),
        precision=precision_of(tallies),
        unmatched_verdicts=sum(n for t in tallies for each, n in t.counts if not each.matched),
    )
