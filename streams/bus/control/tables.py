"""Read the workers' tables from outside, through their changelogs.

The sessions' changelog is also the training sample's source. It already spans all partitions,
survives restarts and follows deletes and erasures, so no second copy of anyone's text is kept.
"""

import time

from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients
from streams.bus.kafka.records import Erasure
from streams.bus.kafka.topics import partition_of
from streams.bus.stages.session_cache import key_of
from streams.detect.erasure import Erasures
from streams.detect.graph import edges
from streams.detect.graph.follows import Graph
from streams.detect.sessions import window as stored
from streams.detect.sessions.window import Session

RECENT_RECORDS, RECENT_SESSIONS = 200_000, 5000


def erasures_of(control: ControlLog) -> Erasures:
    times = {name: each.at for name, each in control.every("erased", Erasure).items()}
    return Erasures(control.erasure_key(), times) if times else Erasures()


def recent_sessions(control: ControlLog) -> list[Session]:
    """The sessions that changed last, in equal numbers from every partition."""
    with clients.consumer(control.settings) as reader:
        count = len(clients.partitions_of(reader, control.names.sessions))
        latest: list[dict[bytes, bytes]] = [{} for _ in range(count)]
        for record in clients.read_topic(reader, control.names.sessions, RECENT_RECORDS // count):
            kept = latest[record.partition]
            kept.pop(record.key, None)
            if record.value:
                kept[record.key] = record.value
            if len(kept) > RECENT_SESSIONS // count:
                del kept[next(iter(kept))]
    sessions = [stored.unpack(value) for kept in latest for value in kept.values()]
    erasures = erasures_of(control)
    for session in sessions if erasures.times else ():
        erasures.scrub(session, time.time())
    return sessions


def find_session(control: ControlLog, session_id: str) -> Session | None:
    """Reads the session's partition backwards in growing steps, to find a recent one quickly."""
    with clients.consumer(control.settings) as reader:
        partitions = clients.partitions_of(reader, control.names.sessions)
        home = partitions[partition_of(session_id.encode(), len(partitions))]
        first, end = reader.beginning_offsets([home])[home], reader.end_offsets([home])[home]
        step, key = 1000, key_of(session_id)
        while end > first:
            start = max(first, end - step)
            if found := [
                r.value
                for r in clients.read_range(reader, {home: start}, {home: end})
                if r.key == key
            ]:
                return stored.unpack(found[-1]) if found[-1] else None
            end, step = start, step * 4
    return None


def read_graph(control: ControlLog) -> Graph:
    graph, erasures, now = Graph(), erasures_of(control), time.time()
    with clients.consumer(control.settings) as reader:
        for record in clients.read_topic(reader, control.names.graph):
            if record.value:
                event = edges.unpack(record.value)
                if not (erasures.times and erasures.covers_edge(event, now)):
                    graph.apply(event)
    return graph
