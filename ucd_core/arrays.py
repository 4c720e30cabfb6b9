"""Array types, and runs of different lengths that lie end to end in one array."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Halves = NDArray[np.float16]
Flags = NDArray[np.bool_]


def offsets(lengths: Ints) -> Ints:
    """Where each run starts when runs of these lengths lie end to end."""
    return np.cumsum(lengths) - lengths


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, end to end."""
    return np.repeat(starts - offsets(lengths), lengths) + np.arange(lengths.sum())


def runs_within(sizes: Ints, limit: int) -> Iterator[Ints]:
    """Runs of places whose sizes add up to at most `limit`. A larger item has a run to itself."""
    ends, start = np.cumsum(sizes), 0
    while start < len(sizes):
        end = max(int(ends.searchsorted(ends[start] - sizes[start] + limit, "right")), start + 1)
        yield np.arange(start, end)
        start = end
