"""Every comment that the canaries, the demo and the tests' fixtures judge a model by.

After adding one, run `python -m tests.support.lines`, so that no model learns from it.
"""

import tomllib
from pathlib import Path

from streams.cli.files import SAMPLE
from streams.formats import Options, read_events
from streams.refit import canaries
from tests.support.traffic import INSULTS, SMALL_TALK
from ucd_core import seeds

FIXTURES = Path(__file__).parents[1] / "fixtures"
KINDS = tomllib.loads((FIXTURES / "kinds.toml").read_text())
CANARIES = canaries.HOSTILE | canaries.FOR_THE_READER | canaries.KIND | canaries.KIND_FOR_THE_READER


def events_in(path):
    return [event for batch in read_events([str(path)], Options(), print) for event in batch]


def judged_lines():
    files = SAMPLE, FIXTURES / "behaviours.jsonl.gz", FIXTURES / "text.jsonl"
    return [
        *(event.text for path in files for event in events_in(path) if getattr(event, "text", "")),
        *(t.split(": ")[-1] for kinds in KINDS.values() for texts in kinds.values() for t in texts),
        *"|".join(CANARIES.values()).split("|"),
        *INSULTS,
        *SMALL_TALK,
    ]


if __name__ == "__main__":
    held_out = Path(seeds.__file__).with_name("held_out.txt")
    lines = {*held_out.read_text().splitlines(), *map(seeds.line_hash, judged_lines())}
    held_out.write_text("\n".join(sorted(lines)) + "\n")
