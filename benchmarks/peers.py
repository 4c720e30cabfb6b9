"""The peers: Detoxify in its fastest form, and Quix Streams keeping the same windows."""

import random
import sys
import time
from functools import partial

import torch

from benchmarks.common import CACHE, timed
from streams.detect.sessions.window import WINDOW
from ucd_core.starter.toxicity import Toxicity

SAMPLED = 500


class Detoxify:
    """Batched by length, in bfloat16 where that is native, and with load time left out."""

    def __init__(self, device: torch.device) -> None:
        self._model, self._device = partial(Toxicity(CACHE, device).logits, tokens=512), device

    def rates(self, texts: list[str], repeats: int) -> list[float]:
        """Comments a second, on a random sample. A first pass warms its kernels."""
        size = min(len(texts), SAMPLED * (30 if self._device.type == "cuda" else 1))
        sample = random.Random(0).sample(texts, size)
        self._model(sample)
        return [size / timed(lambda: self._model(sample)) for _ in range(repeats)]


def quix(broker: str, topic: str, folder: str, count: int) -> None:
    """Prints the seconds from its first event to its last checkpoint."""
    import msgpack
    from quixstreams import Application

    app = Application(
        broker,
        consumer_group=f"{topic}-quix",
        auto_offset_reset="earliest",
        state_dir=folder,
        commit_interval=5,
        loglevel="ERROR",
    )
    began, vector = [], "v" * 192

    def keep(raw: bytes, state) -> None:
        began.append(time.perf_counter()) if not began else None
        event, window = msgpack.unpackb(raw), state.get("window", [])
        window.append([event["comment_id"], event["user_id"], event["ts"], event["text"], vector])
        state.set("window", window[-WINDOW:])

    app.dataframe(app.topic(topic, value_deserializer="bytes")).update(keep, stateful=True)
    app.run(count=count, collect=False)
    print(time.perf_counter() - began[0])


if __name__ == "__main__":
    quix(*sys.argv[1:4], int(sys.argv[4]))
