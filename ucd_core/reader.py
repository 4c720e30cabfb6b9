"""The reader that ships in the package, ready to read. No fit changes it.

A model depends on the reader only through the cues, so a fitted model does not hold a copy.
"""

import hashlib
from collections.abc import Sequence, Sized
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import safetensors.torch
import torch

from ucd_core.arrays import Floats, Ints, runs_within
from ucd_core.errors import UcdError
from ucd_core.nn.int8 import quantized
from ucd_core.nn.reader import OUTPUTS, QuantizedEmbedding, ReaderNetwork, cues_of
from ucd_core.starter import READER
from ucd_core.text.subwords import Subwords

FORMAT = 2
MANIFEST, WEIGHTS = "reader.json", "weights.safetensors"
BATCH_TOKENS = {"cpu": 768, "cuda": 65_536}


class _Manifest(msgspec.Struct):
    format: int
    sha256: str


class Reader:
    """The network with its tokens."""

    def __init__(self, network: ReaderNetwork, subwords: Subwords) -> None:
        self.network, self.subwords = network.eval(), subwords

    def __call__(self, texts: Sequence[str]) -> Floats:
        """[texts, cues], for texts that are already undisguised."""
        places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        cues: Floats = cues_of(self.logits(list(places))).numpy()
        return cues[[places[text] for text in texts]]

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> torch.Tensor:
        """[texts, OUTPUTS], on the CPU. Nothing waits for a GPU until the end, so each part is
        tokenised while it works on the part before."""
        limit, sizes = BATCH_TOKENS[self.network.positions.device.type], _lengths(texts) + 8
        by_size, rows, found = np.argsort(sizes), [], []
        for part in runs_within(sizes[by_size], 16 * limit):
            tokens = self.subwords([texts[at] for at in by_size[part].tolist()])
            order = np.argsort(lengths := _lengths(tokens))
            for batch in runs_within(lengths[order], limit):
                found.append(self.network([tokens[at] for at in order[batch].tolist()]))
            rows.append(by_size[part[order]])
        if not found:
            return torch.empty(0, OUTPUTS, device="cpu")
        return torch.cat(found).cpu()[np.argsort(np.concatenate(rows))]

    def write(self, folder: Path) -> None:
        tensors = {
            name: (value.half() if value.is_floating_point() else value).cpu().contiguous()
            for name, value in self.network.state_dict().items()
        }
        tensors["subwords"] = torch.frombuffer(bytearray(self.subwords.model), dtype=torch.uint8)
        weights = safetensors.torch.save(tensors)
        manifest = _Manifest(FORMAT, hashlib.sha256(weights).hexdigest())
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(weights)
        (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def _lengths(items: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, items), np.int64)


@cache
def load_reader(device: torch.device, folder: Path = READER, in_integers: bool = True) -> Reader:
    """Every model of a process shares it. Only an x86 CPU can run it `in_integers`."""
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest)
        weights = (folder / WEIGHTS).read_bytes()
    except (OSError, msgspec.DecodeError) as error:
        raise UcdError(f"cannot open the reader: {error}. Install ucd again") from None
    if manifest != _Manifest(FORMAT, hashlib.sha256(weights).hexdigest()):
        raise UcdError(f"the reader in {folder} does not match its checksum. Install ucd again")
    tensors = safetensors.torch.load(weights)
    subwords = Subwords(tensors.pop("subwords").numpy().tobytes())
    with torch.device("meta"):
        network = ReaderNetwork(QuantizedEmbedding())
    network.load_state_dict(tensors, assign=True)
    network.mixed_precision = device.type == "cuda"
    network.to(device, torch.float32)
    return Reader(quantized(network) if in_integers else network, subwords)
