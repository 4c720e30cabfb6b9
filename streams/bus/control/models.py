"""Models in Kafka: a bundle in chunks on one topic, and its checksum on the control topic."""

import hashlib

import msgpack
import msgspec

from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients
from streams.bus.kafka.records import STARTER, StoredModel
from ucd_core.bundle import Bundle
from ucd_core.errors import UcdError
from ucd_core.starter import STARTER as STARTER_FOLDER

CHUNK = clients.LARGEST_BATCH
NEWEST_KEPT = 3
"""Versions kept beside the active one and those that a rollback returns to."""


def upload(control: ControlLog, bundle: Bundle, source: str) -> str:
    """Store a bundle, and return its version. It counts only once every chunk is written."""
    version, data = bundle.verified().version, msgpack.packb(bundle)
    starts = range(0, len(data), CHUNK)
    stored = StoredModel(
        version, control.clock.now(), source, len(starts), hashlib.sha256(data).hexdigest()
    )
    if version not in control.every(StoredModel):
        control.put(stored, version)  # so that a half-written one is pruned in its turn
    sends = [
        control.writer.send(control.names.models, data[at : at + CHUNK], f"{version}/{n}".encode())
        for n, at in enumerate(starts)
    ]
    first = min(send.get(60).offset for send in sends)
    control.put(msgspec.structs.replace(stored, first_offset=first), version)
    return version


def download(control: ControlLog, version: str) -> Bundle:
    if version == STARTER:
        return Bundle.read(STARTER_FOLDER)
    stored = control.every(StoredModel).get(version)
    if stored is None or stored.first_offset is None:
        raise UcdError(f"model {version} is not stored whole: `ucd models` lists those that are")
    chunks = dict.fromkeys((f"{version}/{n}".encode() for n in range(stored.chunks)), b"")
    with clients.consumer(control.settings) as reader:
        partitions = clients.partitions_of(reader, control.names.models)
        starts = dict.fromkeys(partitions, stored.first_offset)
        for record in clients.read_range(reader, starts, reader.end_offsets(partitions)):
            if record.key and record.key in chunks:
                chunks[record.key] = record.value or b""
    data = b"".join(chunks.values())
    if hashlib.sha256(data).hexdigest() != stored.sha256:
        raise UcdError(f"model {version} is damaged in Kafka: promote it again, or `ucd rollback`")
    return Bundle(*msgpack.unpackb(data))


def promote(control: ControlLog, version: str) -> None:
    """Make a stored version the active one, and prune those that nothing needs."""
    control.activate(version)
    needed = {version, *control.active.earlier}
    oldest_first = sorted(control.every(StoredModel).values(), key=lambda model: model.at)
    for model in oldest_first[:-NEWEST_KEPT]:
        if model.version not in needed:
            for n in range(model.chunks):
                control.writer.send(control.names.models, None, f"{model.version}/{n}".encode())
            control.writer.flush()
            control.delete(StoredModel, model.version)
