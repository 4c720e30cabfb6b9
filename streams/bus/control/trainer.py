"""The trainer's process: sample, fit, gate. It writes nothing to Kafka.

Reads the settings from standard input. Prints JSON lines: stages as strings, then a `Outcome`.
"""

import json
import os
import shutil
import sys
import threading
from pathlib import Path

import msgspec

from streams.refit.outcome import Outcome
from streams.settings import Settings
from ucd_core.errors import UcdError


def _say(message: Outcome | str) -> None:
    print(msgspec.json.encode(message).decode(), flush=True)


def _end_with_worker(folder: Path) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _train(settings: Settings, folder: Path, serving_version: str) -> Outcome:
    import torch

    from streams.bus.control import models, tables
    from streams.bus.control.log import open_control
    from streams.refit.candidate import fit_candidate
    from ucd_core.model import pick_device

    torch.set_num_threads(max(torch.get_num_threads() - 1, 1))
    _say("reading the sample")
    with open_control(settings) as control:
        serving = models.download(control, serving_version).open(pick_device(settings.device))
        sessions, graph = tables.recent_sessions(control), tables.read_graph(control)
    bundle, outcome = fit_candidate(
        settings,
        serving,
        sessions,
        graph,
        lambda stage, done, total: _say(f"{stage} {100 * done // total}%"),
    )
    bundle.write(folder)
    return outcome


def main() -> None:
    os.nice(19)
    settings = Settings(**json.loads(sys.stdin.readline()))
    folder = Path(sys.argv[1])
    threading.Thread(target=_end_with_worker, args=(folder,), daemon=True).start()
    try:
        _say(_train(settings, folder, sys.argv[2]))
    except UcdError as error:
        _say(Outcome("failed", str(error)))


if __name__ == "__main__":
    main()
