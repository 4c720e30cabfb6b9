"""Settings of the interpreter, for the commands that score."""

import gc


def calm_collector() -> None:
    """Call once the libraries are loaded. Windows hold no cycles, and walking them all, or all of
    torch's objects, would stall scoring."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
