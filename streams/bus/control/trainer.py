"""The trainer's process: sample, fit, gate. It writes nothing to Kafka.

Reads the settings from standard input, prints a `Report` on each line, and stays until it is ended.
"""

import json
import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from streams.bus.control.trainer_process import Report
from streams.refit.outcome import Outcome
from streams.runtime import share_the_cores
from streams.settings import Settings
from ucd_core.errors import UcdError

MOST_THREADS = 4
"""A container sees all of its host's cores, however few it may use."""


def _say(report: Report) -> None:
    sys.stdout.write(f"{msgspec.json.encode(report).decode()}\n")
    sys.stdout.flush()


def _end_with_worker(folder: Path) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _train(settings: Settings, folder: Path, serving_version: str) -> Outcome:
    import torch

    from streams.bus.control import models
    from streams.bus.control.log import open_control
    from streams.bus.control.sample import LiveSample
    from streams.refit.candidate import fit_candidate
    from ucd_core.devices import pick_device

    torch.set_num_threads(min(max(torch.get_num_threads() - 1, 1), MOST_THREADS))
    _say(Report(stage="reading the sample"))
    with open_control(settings) as control:
        serving = models.download(control, serving_version).open(pick_device(settings.device))
        sample = LiveSample(control)
    threading.Thread(target=sample.watch, args=(_say,), daemon=True).start()
    bundle, outcome = fit_candidate(
        settings,
        serving,
        sample,
        lambda stage, done, total: _say(Report(stage=f"{stage} {100 * done // total}%")),
    )
    bundle.write(folder)
    return outcome


def main() -> None:
    """It runs at the worker's priority: at a lower one, a busy machine would never run it."""
    share_the_cores()
    with suppress(OSError):  # on Linux, a want of memory ends this process before the worker
        Path("/proc/self/oom_score_adj").write_text("1000")
    settings = Settings(**json.loads(sys.stdin.readline()))
    folder = Path(sys.argv[1])
    (ending := threading.Thread(target=_end_with_worker, args=(folder,), daemon=True)).start()
    try:
        _say(Report(outcome=_train(settings, folder, sys.argv[2])))
    except UcdError as error:
        _say(Report(outcome=Outcome("failed", str(error))))
    ending.join()


if __name__ == "__main__":
    main()
