"""What a fit learns from."""

from dataclasses import dataclass
from typing import NamedTuple

from ucd_core.nn.subgraphs import WholeGraph
from ucd_core.nn.threads import Thread
from ucd_core.text.markup import own_words


class Conversation(NamedTuple):
    """One session's window."""

    texts: list[str]
    thread: Thread
    owner_node: int = -1  # the owner's node in the corpus's graph, if they have one


@dataclass
class Corpus:
    """Sessions, and the part of the graph around their owners."""

    conversations: list[Conversation]
    graph: WholeGraph | None = None

    @property
    def texts(self) -> list[str]:
        return [text for conversation in self.conversations for text in conversation.texts]

    def in_own_words(self) -> "Corpus":
        """As a model with the reader sees it."""
        cleaned = [c._replace(texts=list(map(own_words, c.texts))) for c in self.conversations]
        return Corpus(cleaned, self.graph)
