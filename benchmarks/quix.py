"""Quix Streams keeping the same windows: python -m benchmarks.quix BROKER TOPIC FOLDER COUNT"""

import sys
import time

import msgpack
from quixstreams import Application

from streams.detect.sessions.window import WINDOW


def quix(broker: str, topic: str, folder: str, count: int) -> None:
    """Prints the seconds from its first event to its last checkpoint."""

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
