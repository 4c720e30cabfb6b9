"""`ucd worker`, with faults that a test turns on by making a file in the given folder."""

import sys
from pathlib import Path

import torch

from streams.bus.driver.outbox import Outbox
from streams.cli import main
from ucd_core.model import Model

switches = Path(sys.argv[1])
real_encode = Model.encode


def encode(model, texts):
    if (switches / "scorer-raises").exists():
        raise RuntimeError("the scorer broke")
    if len(texts) > 2 and (switches / "out-of-memory").exists():
        raise torch.OutOfMemoryError("the device is full")
    return real_encode(model, texts)


async def no_barrier(outbox):
    pass


Model.encode = encode
if (switches / "no-barrier").exists():
    Outbox.barrier = no_barrier
sys.argv[1:] = ["worker"]
main()
