"""Settings of the interpreter, for the commands that score."""

import gc
import sys


def tune_interpreter() -> None:
    """Call once the libraries are loaded."""
    # Each torch operation lets go of the GIL, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    # SessionCache hold no cycles, and walking them, or all of torch's objects, would stall scoring.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
