"""The paper's baselines. Each takes `Sessions` and a seed, and returns a score and a decision for
each test session. Only the supervised ones look at the labels."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB

from benchmarks.baselines.deep import dagmm, dcn
from benchmarks.baselines.ghsom import ghsom
from benchmarks.baselines.hae import hae
from benchmarks.baselines.sessions import Sessions, two_clusters


def _supervised(make):
    def run(sessions: Sessions, seed: int):
        train, test = sessions.bags
        scores = make(seed).fit(train, sessions.labels).predict_proba(test)[:, 1]
        return scores, scores > 0.5

    return run


BASELINES = {
    "k-means": lambda sessions, seed: two_clusters(*sessions.bags, seed),
    "HAE": hae,
    "DCN": dcn,
    "DAGMM": dagmm,
    "GHSOM": ghsom,
    "Naive Bayes, with labels": _supervised(lambda seed: ComplementNB(alpha=0.1)),
    "random forest, with labels": _supervised(
        lambda seed: RandomForestClassifier(random_state=seed, class_weight="balanced")
    ),
    "logistic regression, with labels": _supervised(
        lambda seed: LogisticRegression(C=10, class_weight="balanced")
    ),
}
