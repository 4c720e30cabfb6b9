"""A map of a sample of the sessions, drawn by the hash of their ids."""

from collections.abc import Container

import numpy as np
from sklearn.manifold import TSNE

from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import id_hash
from ucd_core.arrays import Floats

MAPPED = 1500


class SessionMap:
    """When the sample grows too large, about half of it goes."""

    def __init__(self) -> None:
        self._points: dict[str, Floats] = {}
        self._every = 1

    def add(self, snapshot: Snapshot) -> None:
        name = snapshot.session.session_id
        if snapshot.final and snapshot.point is not None and self._is_drawn(name):
            self._points[name] = snapshot.point.copy()
        while len(self._points) > MAPPED:
            self._every *= 2
            self._points = {n: point for n, point in self._points.items() if self._is_drawn(n)}

    def places(self, alerted: Container[str]) -> list[tuple[str, float, float, bool]]:
        """t-SNE of the session representations, scaled to the unit square."""
        points = np.array(list(self._points.values()))
        if len(points) < 4 or not points.std(0).any():
            return []
        perplexity = min(30, (len(points) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, max_iter=400, init="random", random_state=0)
        places = tsne.fit_transform(points)
        places = (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
        return [
            (name, round(x, 3), round(y, 3), name in alerted)
            for name, (x, y) in zip(self._points, places.tolist(), strict=True)
        ]

    def _is_drawn(self, name: str) -> bool:
        return id_hash(name) % self._every == 0
