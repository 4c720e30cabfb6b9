"""`ucd communities`: put rules in force on every worker, or take them back."""

from collections.abc import Mapping

from streams.bus.admin import workers
from streams.bus.control.log import ControlLog
from streams.bus.kafka.clients import LARGEST_BATCH
from streams.bus.kafka.records import Communities
from streams.settings import Community
from ucd_core.errors import UcdError


def put_in_force(control: ControlLog, tables: Mapping[str, Community] | None) -> int:
    """With None, each worker returns to its own. Returns how many workers have taken them up."""
    record = None if tables is None else Communities.of(tables)
    if record is None:
        control.delete(Communities)
    elif record.fits:
        control.put(record)
    else:
        raise UcdError(f"the rules are over the limit of {LARGEST_BATCH >> 10} KB, compressed")
    if not workers.heartbeats(control):
        return 0

    def stamp() -> int | None:
        latest = control.every(Communities).get("")  # another operator may have come between
        return latest.stamp if latest else None

    return len(
        workers.wait_until(control, lambda heard: {w.communities for w in heard} == {stamp()})
    )
