"""`ucd erase`: record an erasure, and wait for the workers to carry it out."""

from streams.bus.admin import workers
from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients
from streams.bus.kafka.records import Erasure, Heartbeat
from streams.stored import digest


def erase(control: ControlLog, user: str, wait: bool) -> None:
    """The id itself is never sent: workers find it by hashing the ids that they hold."""
    control.put(Erasure(control.clock.now()), digest(control.erasure_key(), user))
    serial, names = control.erasures.serial, control.names
    workers.require_worker(control, ". The erasure is recorded, and will be carried out then")
    if not wait:
        return
    with clients.consumer(control.settings) as reader:
        counts = [len(clients.partitions_of(reader, t)) for t in (names.comments, names.follows)]

    def finished(heard: list[Heartbeat]) -> bool:
        owned = (
            {number for each in heard for number in each.partitions},
            {number for each in heard for number in each.follow_partitions},
        )
        return all(each.erasures >= serial for each in heard) and list(map(len, owned)) == counts

    workers.wait_until(control, finished)
