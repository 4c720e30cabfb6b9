"""The workers' tables as seen from outside, through their changelogs, less what is erased."""

from collections import Counter, defaultdict
from itertools import islice

from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients
from streams.bus.kafka.changelog import Changelog
from streams.bus.kafka.topics import partition_of
from streams.detect import session_format
from streams.detect.graph import edges
from streams.detect.graph.follows import Graph
from streams.detect.people import person
from streams.detect.people.person import Person
from streams.detect.reviews import records as reviews
from streams.detect.reviews.records import Review
from streams.detect.sessions.window import Session

RECENT_RECORDS, RECENT_SESSIONS, RECENT_BYTES = 200_000, 5000, 128 << 20
EDGES_AT_ONCE = 5000


def _opened(control: ControlLog, value: bytes) -> Session:
    session = session_format.unpack(value)
    if erasures := control.erasures:
        erasures.scrub(session, control.clock.now())
    return session


def recent_sessions(control: ControlLog) -> list[Session]:
    """The sessions that changed last, in equal shares from every partition."""
    changelog = Changelog(control.names.changelog("sessions"))
    latest: dict[int, dict[bytes | None, bytes]] = defaultdict(dict)
    sizes: Counter[int] = Counter()
    with clients.consumer(control.settings) as reader:
        count = len(clients.partitions_of(reader, changelog.topic))
        for record in changelog.read(reader, RECENT_RECORDS // count):
            kept, number = latest[record.partition], record.partition
            sizes[number] += len(record.value or b"") - len(kept.pop(record.key, b""))
            if record.value:
                kept[record.key] = record.value
            while len(kept) > RECENT_SESSIONS // count or sizes[number] > RECENT_BYTES // count:
                sizes[number] -= len(kept.pop(next(iter(kept))))
    return [_opened(control, value) for kept in latest.values() for value in kept.values()]


def find_session(control: ControlLog, session_id: str) -> Session | None:
    changelog = Changelog(control.names.changelog("sessions"))
    with clients.consumer(control.settings) as reader:
        count = len(clients.partitions_of(reader, changelog.topic))
        home = partition_of(session_id.encode(), count)
        value = changelog.find(reader, home, session_format.key_of(session_id))
    return _opened(control, value) if value else None


def people_involving(control: ControlLog, user: str) -> list[Person]:
    """The accounts that hold the user's id, or may."""
    found: dict[bytes | None, bytes] = {}
    with clients.consumer(control.settings) as reader:
        for record in Changelog(control.names.changelog("people")).read(reader):
            found.pop(record.key, None)
            if record.value and user.encode() in record.value:
                found[record.key] = record.value
    people = list(map(person.unpack, found.values()))
    for each in people:
        each.forget(control.erasures)
    return people


def judged_reviews(control: ControlLog) -> list[Review]:
    """Those with a verdict, oldest first."""
    found: dict[bytes | None, Review] = {}
    with clients.consumer(control.settings) as reader:
        for record in Changelog(control.names.changelog("reviews")).read(reader):
            found.pop(record.key, None)
            if record.value and (review := reviews.unpack(record.value)).verdict:
                found[record.key] = review
    kept = (each for each in found.values() if not each.is_erased(control.erasures))
    return sorted(kept, key=lambda each: each.heard)


def read_graph(control: ControlLog) -> Graph:
    graph = Graph()
    with clients.consumer(control.settings) as reader:
        records = Changelog(control.names.changelog("graph")).read(reader)
        values = (record.value for record in records if record.value)
        while stored := edges.unpack_all(list(islice(values, EDGES_AT_ONCE))):
            graph.load(control.erasures.spared(stored, control.clock.now()))
    graph.index()
    return graph
