"""The sizes, switches and loss weights of one model."""

from typing import Literal

import msgspec

Method = Literal["ucd", "paper"]
Reading = Literal["auto", "always", "off"]
"""Which comments the reader reads: those that the small network passes on, all, or none."""


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """Loss weights, K and tau default to the paper's section 4.2."""

    method: Method = "ucd"
    use_text: bool = True  # False is the paper's UCDXtext
    use_time: bool = True  # UCDXtime
    use_graph: bool = True  # UCDXgraph
    use_reader: bool = True  # False in a model of format 1

    embedding: int = 40
    word_hidden: int = 48
    comment_hidden: int = 16
    social: int = 10
    graph_hidden: int = 32
    graph: int = 10
    gram_buckets: int = 16384
    user_buckets: int = 16384

    components: int = 5
    lambda_energy: float = 1e-4
    lambda_graph: float = 0.01
    lambda_penalty: float = 1e-9
    tau: float = 0.65

    @property
    def taught(self) -> bool:
        """Whether the hostility task is on."""
        return self.method == "ucd"

    @property
    def reads_hostility(self) -> bool:
        return self.taught and self.use_text

    @property
    def with_reader(self) -> bool:
        """Whether it was made for the reader: it has every cue, the doubt and the turn network."""
        return self.taught and self.use_reader

    @property
    def reads_cues(self) -> bool:
        """Whether the reader, the turn network and grave comments take part in its scores."""
        return self.with_reader and self.use_text
