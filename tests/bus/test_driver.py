"""streams/bus/driver/ leans on the insides of these modules. These fail when they change."""

import hashlib
import inspect

import aiokafka.consumer.fetcher
import aiokafka.consumer.group_coordinator
import aiokafka.consumer.subscription_state
import faust.stores.rocksdb
import faust.tables.manager
import faust.tables.recovery
import faust.transport.conductor
import faust.transport.consumer
import faust.transport.drivers.aiokafka
import pytest

READ = {
    faust.transport.consumer: "ea232dca6b71",
    faust.transport.drivers.aiokafka: "aed1bce0b0d9",
    faust.transport.conductor: "5d67a8115d0d",
    faust.tables.manager: "528448a72514",
    faust.tables.recovery: "e6cada29f7af",
    faust.stores.rocksdb: "72e87c9e4af0",
    aiokafka.consumer.subscription_state: "1fe3b1b52e7b",
    aiokafka.consumer.fetcher: "d7ee9eeb185c",
    aiokafka.consumer.group_coordinator: "de3548a072bb",
}


@pytest.mark.parametrize("module", READ, ids=lambda module: module.__name__)
def test_the_code_that_the_overrides_rest_on_is_unchanged(module):
    digest = hashlib.sha256(inspect.getsource(module).encode()).hexdigest()[:12]
    assert digest == READ[module], "read the change, run the long fault suite, then update this"
