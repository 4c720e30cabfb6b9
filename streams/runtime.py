"""Settings of the process, for the commands that score or fit."""

import gc
import os
import sys


def share_the_cores() -> None:
    """Call before torch is loaded, in a process that fits on several threads.

    OpenMP's threads spin while they wait for each other. When one of them has to share its core,
    the others spin through every operation, and a fit takes many times as long.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def tune_interpreter() -> None:
    """Call once the libraries are loaded."""
    # Each torch operation lets go of the GIL, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    # Sessions hold no cycles, and walking them, or all of torch's objects, would stall scoring.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
