"""Time and peak memory of reading and sorting a large file in each format, with no model.

python -m benchmarks.files [MEGABYTES] [FORMAT...]
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import header, row
from streams.events import Comment, Post
from tests.formats.writers import WRITERS
from tests.support.traffic import INSULTS, SMALL_TALK, START

SHUFFLED = "jsonl.shuffled"
READ = """
import re, sys, time
from streams.formats import Options, read_events
began = time.process_time()
events = sum(map(len, read_events([sys.argv[1]], Options(sys.argv[2]), sys.exit)))
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(events, time.process_time() - began, peak)
"""


def write(path: Path, name: str, size: int) -> None:
    rng = random.Random(0)

    def comments():
        at = 0
        while written < size:
            at += 1
            ts = START + (rng.randrange(10**7) if name == SHUFFLED else at)
            text = ". ".join(rng.choices(SMALL_TALK + INSULTS, k=rng.randint(1, 6)))
            reply_to = str(at - rng.randint(1, 9)) if at > 9 and rng.random() < 0.3 else None
            mentions = [str(rng.randrange(10**6))] if rng.random() < 0.1 else None
            yield Comment(ts, "1", str(at), str(rng.randrange(10**6)), text, reply_to, mentions)

    written, writer = 0, WRITERS["jsonl" if name == SHUFFLED else name]
    with path.open("w", newline="") as file:
        for piece in writer(Post(START, "1", "1", "have a look at this"), comments()):
            written += file.write(piece)


def main(megabytes: str = "1000", *names: str) -> None:
    header("format", "events", "CPU seconds", "events a second", "peak MB")
    for name in names or [*WRITERS, SHUFFLED]:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "export"), name, int(megabytes) * 10**6)
            command = [sys.executable, "-c", READ, path, name.partition(".")[0]]
            events, seconds, peak = map(float, subprocess.check_output(command).split())
        row(
            name,
            f"{events:,.0f}",
            f"{seconds:.0f}",
            f"{events / seconds:,.0f}",
            f"{peak / 1e3:.0f}",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
