"""Rebuild the shipped reader and model in place."""

import argparse
import sys
from pathlib import Path

from ucd_core.bundle import Bundle
from ucd_core.devices import pick_device
from ucd_core.errors import UcdError
from ucd_core.reader import load_reader
from ucd_core.starter import READER, STARTER
from ucd_core.starter.build import Build


def report(stage: str, done: int, total: int) -> None:
    if done == total or sys.stderr.isatty():
        print(f"\r{stage}: {done}/{total}", end="\n" * (done == total), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser("python -m ucd_core.starter", description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with the corpora in train/")
    parser.add_argument("--cache", type=Path, default=Path(".cache/starter"))
    parser.add_argument("--keep-reader", action="store_true", help="rebuild only what follows it")
    options, device = parser.parse_args(), pick_device("auto")
    if not (corpora := options.corpora / "train").is_dir():
        parser.error(f"{corpora} is not a folder")
    try:
        build = Build(corpora, options.cache, device, report)
        if not options.keep_reader:
            build.reader().write(READER)
        bundle = Bundle.of(build.model(load_reader(device)), name="starter")
    except UcdError as error:
        sys.exit(str(error))
    bundle.write(STARTER)
    print(f"wrote {bundle.verified().version}")


if __name__ == "__main__":
    main()
