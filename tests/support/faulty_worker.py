"""`ucd worker`, with faults that a test turns on by making a file in the given folder.

It also adds a character to `scans` there for each partition that an erasure scans.
"""

import asyncio
import sys
import time
from pathlib import Path

import torch

from streams.bus.driver.consumer import Consumer
from streams.bus.driver.outbox import Outbox
from streams.bus.stages.session_cache import SessionCache
from streams.cli import main
from ucd_core.model import Model

switches = Path(sys.argv[1])
real_encode, real_scrub = Model.encode, SessionCache.scrub


def encode(model, texts):
    if (switches / "scorer-raises").exists():
        raise RuntimeError("the scorer broke")
    if len(texts) > 2 and (switches / "out-of-memory").exists():
        raise torch.OutOfMemoryError("the device is full")
    if (switches / "slow").exists():
        time.sleep(len(texts) / 400)
    return real_encode(model, texts)


def scrub(*arguments):
    with (switches / "scans").open("a") as scans:
        scans.write(".")
    return real_scrub(*arguments)


async def no_barrier(outbox):
    pass


async def cancelled(consumer):
    raise asyncio.CancelledError


Model.encode, SessionCache.scrub = encode, scrub
if (switches / "no-barrier").exists():
    Outbox.barrier = no_barrier
if (switches / "leaving-is-cancelled").exists():
    Consumer.leave = cancelled
sys.argv[1:] = ["worker"]
main()
