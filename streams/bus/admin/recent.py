"""The latest events on `comments`, for trying thresholds on."""

from collections.abc import Iterator
from contextlib import suppress

from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients
from streams.events import Event, decode
from streams.wire import BadEvent

BATCH = 4096


def recent_events(control: ControlLog, most: int) -> Iterator[list[Event]]:
    """In the order of their sending, over a span that is whole in every partition."""
    with clients.consumer(control.settings) as reader:
        partitions = clients.partitions_of(reader, control.names.comments)
        firsts, ends = reader.beginning_offsets(partitions), reader.end_offsets(partitions)
        sizes = {each: ends[each] - firsts[each] for each in partitions}
        share = min(most / max(sum(sizes.values()), 1), 1)
        starts = {each: ends[each] - round(share * sizes[each]) for each in partitions}
        records = list(clients.read_range(reader, starts, ends))
    earliest = {record.partition: record.timestamp for record in reversed(records)}
    since = max(earliest.values(), default=0) if share < 1 else 0
    events = []
    for record in sorted(records, key=lambda record: record.timestamp):
        with suppress(BadEvent):  # a worker has made it a dead letter
            event = control.erasures.screen(decode(record.value), record.timestamp / 1000)
            if event and record.timestamp >= since:
                events.append(event)
    return (events[at : at + BATCH] for at in range(0, len(events), BATCH))
