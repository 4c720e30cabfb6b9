"""What the baselines read, and how those without labels decide."""

import re
from collections import defaultdict
from functools import cached_property

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")


class Sessions:
    """The comments of each labelled session. Every pair here is for training, then for the test."""

    def __init__(self, train: list, test: list, labels: dict) -> None:
        self.train, self.test = defaultdict(list), defaultdict(list)
        for events, texts in (train, self.train), (test, self.test):
            for event in events:
                if event.session_id in labels:
                    texts[event.session_id].append(event.text)
        self.labels = [labels[name] for name in self.train]

    @cached_property
    def bags(self) -> tuple:
        words = TfidfVectorizer(token_pattern=WORD.pattern, min_df=2, sublinear_tf=True)
        train, test = (map(" ".join, side.values()) for side in (self.train, self.test))
        return words.fit_transform(train), words.transform(test)

    def topics(self, seed: int) -> list[np.ndarray]:
        """The bags' first hundred singular directions."""
        reducer = TruncatedSVD(100, random_state=seed).fit(self.bags[0])
        return [10 * reducer.transform(side).astype(np.float32) for side in self.bags]


def two_clusters(train, test, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """As in the paper, the smaller of two clusters is called bullying."""
    clusters = KMeans(2, n_init=3, random_state=seed).fit(train)
    small, distances = np.bincount(clusters.labels_).argmin(), clusters.transform(test)
    scores = distances[:, 1 - small] - distances[:, small]
    return scores, scores > 0
