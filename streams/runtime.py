"""Settings of the process, for the commands."""

import atexit
import gc
import os
import sys


def share_the_cores() -> None:
    """Call before torch is loaded, in a process that fits on several threads.

    OpenMP's threads spin while they wait for each other. When one of them has to share its core,
    the others spin through every operation, and a fit takes many times as long.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def use_one_thread() -> None:
    """Call before a model is opened for scoring, whose operations are too small to share."""
    import torch

    torch.set_num_threads(1)


def collect_seldom() -> None:
    """Call first. Neither libraries nor sessions leave cycles worth looking for all the time."""
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)  # or the last collection walks all of torch's objects


def tune_interpreter() -> None:
    """Call once the libraries are loaded."""
    # Each torch operation lets go of the GIL, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # a walk of all of torch's objects would stall scoring
