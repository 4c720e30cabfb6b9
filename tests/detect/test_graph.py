import random
from zlib import crc32

import numpy as np
import pytest
import torch

from streams.detect.graph.follows import NEIGHBOURS, Graph
from streams.events import Follow, Profile, Unfollow
from ucd_core.config import Config
from ucd_core.nn.gae import UserEncoder
from ucd_core.nn.subgraphs import Nodes, WholeGraph
from ucd_core.training.graph import GraphTask


def built(events):
    graph = Graph()
    for event in events:
        graph.apply(event)
    return graph


def churn(users, count, seed=0):
    rng = random.Random(seed)
    kinds = rng.choices([Follow, Unfollow], [2, 1], k=count)
    return [
        kind(float(ts), *map(str, rng.sample(range(users), 2))) for ts, kind in enumerate(kinds)
    ]


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    users = UserEncoder(Config())
    torch.nn.init.normal_(users.buckets)
    return users


def test_incremental_embeddings_equal_a_pass_over_the_whole_graph(encoder):
    events = [*churn(30, 500), Profile(1.0, "3", followers=900)]
    standing = {(e.user_id, e.target_id): type(e) for e in events[:-1]}
    pairs = [(int(a), int(b)) for (a, b), kind in standing.items() if kind is Follow]
    counts = np.array(
        [[sum(p[side] == n for p in pairs) for side in (1, 0)] for n in range(30)], np.float32
    )
    counts[3, 0] = 900
    edges = np.array(sorted({*pairs, *(pair[::-1] for pair in pairs)})).T
    hashes = np.array([crc32(str(n).encode()) for n in range(30)])
    whole = GraphTask(encoder, WholeGraph(Nodes(counts, hashes), edges)).embed()
    graph = built(events)
    torch.testing.assert_close(
        encoder(graph.around([graph.node(str(n)) for n in range(30)])), whole
    )


def test_order_and_repeats_do_not_matter_even_above_the_cap(encoder):
    events = churn(70, 9000)
    shuffled = random.Random(1).sample(events * 2, 2 * len(events))
    first, second = (
        encoder(g.around([g.node(str(n)) for n in range(70)]))
        for g in map(built, (events, shuffled))
    )
    torch.testing.assert_close(first, second)


@pytest.mark.parametrize("users", [20, 70])
def test_a_graph_that_was_loaded_at_once_is_the_same_and_goes_on_the_same(encoder, users):
    events = churn(users, 9000)
    stored = [*events[5000::-1], Profile(1.0, "3", followers=900), Follow(1.0, "4", "4")]
    loaded, applied = Graph(), built(stored)
    for part in stored[:100], [], stored[100:]:
        loaded.load(part)
    loaded.index()
    names = list(map(str, range(users)))
    for later in [], events[4000:]:
        seen = []
        for graph in loaded, applied:
            list(map(graph.apply, later))
            graph.erase("7", 8000, 9000) if later else None
            seen.append(encoder(graph.around(list(map(graph.node, names)))))
        torch.testing.assert_close(*seen)
        assert all(loaded.follows(a, b) == applied.follows(a, b) for a in names for b in names)


def test_a_hub_has_a_bounded_sample_and_its_true_degree():
    graph = built(Follow(0.0, f"fan{n}", "star") for n in range(5000))
    around = graph.around([graph.node("star")])
    assert len(around.near.source) == NEIGHBOURS + 1
    assert around.nodes.counts.max() == 5000


def test_the_sampled_loss_learns_communities():
    rng = random.Random(0)
    pairs = [(a, rng.randrange(100) + a // 100 * 100) for a in range(400) for _ in range(8)]
    graph = built(Follow(0.0, str(a), str(b)) for a, b in pairs)
    nodes = [graph.node(str(n)) for n in range(400)]
    torch.manual_seed(0)
    users = UserEncoder(Config())
    GraphTask(users, graph.part(nodes, 10**6)[0]).warm_up(80)
    for n in range(6):
        graph.apply(Follow(1.0, "newcomer", str(200 + n)))
    embedded = users(graph.around([*nodes, graph.node("newcomer")])).detach()
    assert (embedded[:400] @ embedded[400]).view(4, 100).mean(1).argmax() == 2
