"""HAE: LSTMs fold words into comments and those into a session, and others unfold it again."""

from collections import Counter

import torch
from torch import nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence

from benchmarks.baselines.sessions import WORD, Sessions, two_clusters

WORDS, COMMENTS, VOCABULARY, WIDTH = 20, 100, 2000, 50
EPOCHS, BATCH = 5, 16
PADDING, UNKNOWN, END = range(3)


class AutoEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.predict = nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, VOCABULARY)
        self.fold_words, self.fold_comments, self.unfold_comments, self.unfold_words = (
            nn.LSTM(WIDTH, WIDTH, batch_first=True) for _ in range(4)
        )

    def encode(self, sessions: list[list[torch.Tensor]]):
        """The padded words, each session's comment vectors, and the last LSTM's final state."""
        words = pad_sequence([comment for each in sessions for comment in each], batch_first=True)
        states = self.fold_words(self.embedding(words))[0]
        last = states[torch.arange(len(words)), (words != PADDING).sum(1) - 1]
        comments = last.split(list(map(len, sessions)))
        return words, comments, self.fold_comments(pack_sequence(comments, False))[1]

    def loss(self, sessions: list[list[torch.Tensor]]) -> torch.Tensor:
        """Each decoder is told what came before, and has to say what comes next."""
        words, comments, state = self.encode(sessions)
        plans = self.unfold_comments(_delayed(pad_sequence(comments, batch_first=True)), state)[0]
        plans = torch.cat([plan[: len(own)] for plan, own in zip(plans, comments, strict=True)])
        said = self.unfold_words(_delayed(self.embedding(words)), (plans[None], plans[None]))[0]
        present = words != PADDING
        return nn.functional.cross_entropy(self.predict(said[present]), words[present])


def _delayed(sequences: torch.Tensor) -> torch.Tensor:
    return nn.functional.pad(sequences, (0, 0, 1, -1))


def hae(sessions: Sessions, seed: int):
    torch.manual_seed(seed)
    counts = Counter(WORD.findall(" ".join(map(" ".join, sessions.train.values())).lower()))
    ids = {word: at for at, (word, _) in enumerate(counts.most_common(VOCABULARY - 3), 3)}

    def numbered(text: str) -> torch.Tensor:
        return torch.tensor(
            [*(ids.get(w, UNKNOWN) for w in WORD.findall(text.lower())[:WORDS]), END]
        )

    train, test = (
        [list(map(numbered, texts[:COMMENTS])) for texts in side.values()]
        for side in (sessions.train, sessions.test)
    )
    optimizer = torch.optim.Adam((network := AutoEncoder()).parameters(), 5e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(train)).split(BATCH):
            optimizer.zero_grad()
            network.loss([train[at] for at in batch]).backward()
            optimizer.step()
    with torch.no_grad():
        return two_clusters(
            *(network.encode(side)[2][0][0].numpy() for side in (train, test)), seed
        )
