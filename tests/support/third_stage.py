"""`ucd worker` with one more keyed stage, which keeps the last value under each user's id."""

import sys

from streams.bus.kafka.topics import TABLES
from streams.bus.stages import STAGES
from streams.cli import main


class NotesStage:
    table, store_every = "notes", 0.2

    def __init__(self, context):
        self.take_over({})

    def take_over(self, stores):
        self.stores, self.pending = stores, {number: {} for number in stores}

    async def apply(self, chunk):
        for where, records in chunk.records.items():
            self.pending[where.partition] |= {record.key: record.value for record in records}

    def changes(self, partition):
        changes, self.pending[partition] = self.pending[partition], {}
        return changes

    async def erase(self, partition, erasures, now):
        known = dict(self.stores[partition].items()) | self.pending[partition]
        self.pending[partition] |= {key: None for key in known if erasures.until(key.decode())}

    def evict(self):
        pass


TABLES["notes"] = ("ucd-notes",)
STAGES.append(NotesStage)
sys.argv[1:] = ["worker"]
main()
