"""The follow graph, kept up to date one event at a time.

Each edge and each profile is last-write-wins, so the graph does not depend on the order of events.
A user's neighbours are sampled by hash, and their true degree stands beside the sample.
"""

import heapq
from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np

from streams.detect.graph import bulk
from streams.events import Follow, GraphEvent, Profile
from ucd_core.arrays import Ints, offsets
from ucd_core.nn.subgraphs import Hop, Neighbourhoods, Nodes, WholeGraph

NEIGHBOURS = 32

_NEVER = -(2**62)
"""The stamp of an edge that has had no event. A stamp is 2 * milliseconds + 1 if it follows."""
_FOLLOWERS, _FOLLOWING, _SAID_FOLLOWERS, _SAID_FOLLOWING, _DEGREE, _HASH = range(6)


def stamp_of(event: GraphEvent) -> int:
    """Orders the events of one edge. At the same instant, a follow beats an unfollow."""
    return 2 * round(event.ts * 1000) + isinstance(event, Follow)


class Graph:
    """Who follows whom, with each user's counts and sampled neighbours ready for the network."""

    def __init__(self) -> None:
        self._nodes: dict[str, int] = {}
        self._edges: list[dict[int, int]] = []  # [a][b] is the stamp of "a follows b"
        self._hashes: list[int] = []
        self._profiled: dict[tuple[int, int], tuple[float, int]] = {}
        self._facts = np.zeros((0, 6), np.int64)
        self._sample = np.zeros((0, NEIGHBOURS), np.int32)
        self._loaded: list[Ints] = []  # rows of users, targets and stamps, until `index`

    def users(self) -> Iterator[str]:
        return iter(self._nodes)

    def node(self, user: str | None) -> int:
        """The user's node, or -1 if the graph knows nothing of them."""
        node = self._nodes.get(user or "", -1)
        return node if node >= 0 and self._facts[node, :_HASH].any() else -1

    def follows(self, user: str, target: str | None) -> bool:
        node, other = self._nodes.get(user), self._nodes.get(target or "")
        return node is not None and other is not None and bool(self._edges[node].get(other, 0) & 1)

    def followers(self, user: str) -> int:
        node = self.node(user)
        return int(self._features(np.array([node])).counts[0, 0]) if node >= 0 else 0

    def linked(self, users: Sequence[str]) -> set[str]:
        """Those who follow another of them, or are followed by one."""
        nodes = {self._nodes[user]: user for user in users if user in self._nodes}
        edges = self._edges
        pairs = ((a, b) for a in nodes for b in nodes.keys() & edges[a].keys() if edges[a][b] & 1)
        return {nodes[node] for pair in pairs for node in pair}

    def apply(self, event: GraphEvent) -> None:
        if isinstance(event, Profile):
            self._profile(event)
        elif event.user_id != event.target_id:
            self._set(self._add(event.user_id), self._add(event.target_id), stamp_of(event))

    def load(self, events: Sequence[GraphEvent]) -> None:
        """For a new graph, as `apply` and far faster. It is of no use until `index` has run."""
        for profile in [event for event in events if type(event) is Profile]:
            self._profile(profile)
        edges = [e for e in events if not isinstance(e, Profile) and e.user_id != e.target_id]
        known, add = self._nodes.get, self._add
        users = [known(edge.user_id) or add(edge.user_id) for edge in edges]
        targets = [known(edge.target_id) or add(edge.target_id) for edge in edges]
        self._loaded.append(np.array([users, targets, list(map(stamp_of, edges))], np.int64))

    def index(self) -> None:
        """Make the edges, counts and samples of all that was loaded."""
        count, facts = len(self._edges), self._facts
        found, self._loaded = bulk.settled(self._loaded, count), []
        self._edges = bulk.by_user(found, count, _NEVER)
        users, targets = (ends[found.stamps & 1 > 0] for ends in (found.users, found.targets))
        nodes, others = bulk.both_ways(users, targets, count)
        for column, ends in (_FOLLOWING, users), (_FOLLOWERS, targets), (_DEGREE, nodes):
            facts[:count, column] = np.bincount(ends, minlength=count)
        others = others[np.argsort(nodes << 32 | facts[others, _HASH])]
        places = np.arange(len(nodes)) - offsets(facts[:count, _DEGREE])[nodes]
        sampled = places < NEIGHBOURS
        self._sample[nodes[sampled], places[sampled]] = others[sampled]

    def erase(self, user: str, until: float, now: float) -> None:
        """Forget what is not dated between `until` and `now`, and the id if nothing is left."""
        node = self._nodes[user]
        for other in list(self._edges[node]):
            for a, b in (node, other), (other, node):
                if not until < self._edges[a][b] // 2 / 1000 <= now:
                    self._set(a, b, _NEVER, force=True)
            if self._edges[node][other] == self._edges[other][node] == _NEVER:
                del self._edges[node][other], self._edges[other][node]
        for column in _SAID_FOLLOWERS, _SAID_FOLLOWING:
            if not until < self._profiled.get((node, column), (until,))[0] <= now:
                self._profiled.pop((node, column), None)
                self._facts[node, column] = 0
        if not self._edges[node] and self.node(user) < 0:
            del self._nodes[user]
            self._facts[node, _HASH] = self._hashes[node] = 0

    def _add(self, user: str) -> int:
        node = self._nodes.get(user)
        if node is None:
            node = self._nodes[user] = len(self._edges)
            if node == len(self._facts):
                more = ((0, node // 2 + 1024), (0, 0))
                self._facts, self._sample = np.pad(self._facts, more), np.pad(self._sample, more)
            self._edges.append({})
            self._hashes.append(crc32(user.encode()))
            self._facts[node, _HASH] = self._hashes[node]
        return node

    def _profile(self, event: Profile) -> None:
        node = self._add(event.user_id)
        for column, said in (_SAID_FOLLOWERS, event.followers), (_SAID_FOLLOWING, event.following):
            if said is not None and (event.ts, said) >= self._profiled.get(
                (node, column), (event.ts, 0)
            ):
                self._profiled[node, column] = event.ts, said
                self._facts[node, column] = said + 1  # 0 means that no profile has said

    def _set(self, a: int, b: int, stamp: int, force: bool = False) -> None:
        old = self._edges[a].get(b, _NEVER)
        if stamp <= old and not force:
            return
        self._edges[a][b] = stamp
        mutual = self._edges[b].setdefault(a, _NEVER) & 1
        if change := (stamp & 1) - (old & 1):
            self._facts[a, _FOLLOWING] += change
            self._facts[b, _FOLLOWERS] += change
            if not mutual:
                relink = self._link if change > 0 else self._unlink
                relink(a, b)
                relink(b, a)

    def _link(self, node: int, other: int) -> None:
        """A full sample keeps its worst hash last, so most links cost one comparison."""
        degree = self._facts.item(node, _DEGREE)
        self._facts[node, _DEGREE] = degree + 1
        last = NEIGHBOURS - 1
        if degree <= last or self._hashes[other] < self._hashes[self._sample.item(node, last)]:
            self._sample[node, min(degree, last)] = other
            if degree >= last:
                row = self._sample[node]
                row[:] = row[self._facts[row, _HASH].argsort()]

    def _unlink(self, node: int, other: int) -> None:
        """Only a sampled neighbour costs a pass over the rest: constant time on average."""
        degree = self._facts.item(node, _DEGREE)
        self._facts[node, _DEGREE] = degree - 1
        if other in self._sample[node, :degree].tolist():
            best = heapq.nsmallest(NEIGHBOURS, self._neighbours(node), key=self._hashes.__getitem__)
            self._sample[node, : len(best)] = best

    def _neighbours(self, node: int) -> list[int]:
        edges = self._edges
        return [other for other, stamp in edges[node].items() if (stamp | edges[other][node]) & 1]

    def _features(self, nodes: Ints) -> Nodes:
        facts = self._facts[nodes]
        said = facts[:, _SAID_FOLLOWERS:_DEGREE]
        counts = np.where(said > 0, said - 1, facts[:, :_SAID_FOLLOWERS])
        return Nodes(counts.astype(np.float32), facts[:, _HASH])

    def _hop(self, nodes: Ints) -> tuple[Ints, Hop]:
        """The rows of the normalised adjacency matrix for `nodes`, and the nodes they reach."""
        degrees = self._facts[nodes, _DEGREE]
        target, place = np.nonzero(np.arange(NEIGHBOURS) < degrees[:, None])
        source = np.concatenate([nodes, self._sample[nodes[target], place]])
        stands_for = np.concatenate(
            [np.ones(len(nodes)), np.maximum(degrees[target] / NEIGHBOURS, 1)]
        )
        target = np.concatenate([np.arange(len(nodes)), target])
        weight = stands_for / np.sqrt((degrees[target] + 1) * (self._facts[source, _DEGREE] + 1))
        reached, source = np.unique(source, return_inverse=True)
        return reached, Hop(source, target, weight.astype(np.float32), len(nodes))

    def around(self, nodes: Sequence[int]) -> Neighbourhoods:
        neighbours, near = self._hop(np.array(nodes))
        reached, far = self._hop(neighbours)
        return Neighbourhoods(self._features(reached), far, near)

    def part(self, nodes: Sequence[int], most_edges: int) -> tuple[WholeGraph, dict[int, int]]:
        """The graph around `nodes`, grown outwards up to a size, and each old node's new number."""
        order = list(dict.fromkeys(nodes))
        number = {node: at for at, node in enumerate(order)}
        links: set[tuple[int, int]] = set()
        share = max(NEIGHBOURS, most_edges // 100)
        for node in order:
            if len(links) >= most_edges:
                break
            for other in heapq.nsmallest(
                share, self._neighbours(node), key=self._hashes.__getitem__
            ):
                if number.setdefault(other, len(order)) == len(order):
                    order.append(other)
                links |= {(number[node], number[other]), (number[other], number[node])}
        edges = np.array(sorted(links), np.int64).reshape(-1, 2).T
        return WholeGraph(self._features(np.array(order)), edges), number
