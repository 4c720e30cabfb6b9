"""Rebuild the starter model in place: `python -m ucd_core.starter [CACHE_FOLDER]`."""

import sys
from pathlib import Path

from ucd_core.bundle import Bundle
from ucd_core.model import pick_device
from ucd_core.starter import STARTER
from ucd_core.starter.build import build
from ucd_core.teacher import Teacher


def report(stage: str, done: int, total: int) -> None:
    if done == total or sys.stderr.isatty():
        print(f"\r{stage}: {done}/{total}", end="\n" * (done == total), file=sys.stderr)


def main() -> None:
    cache = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(".cache/starter")
    cache.mkdir(parents=True, exist_ok=True)
    teacher = Teacher(cache, device=pick_device("auto"), progress=report)
    bundle = Bundle.of(build(teacher, report), name="starter")
    bundle.write(STARTER)
    print(f"wrote {bundle.verified().version}, {len(bundle.weights) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
