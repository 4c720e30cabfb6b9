"""Run a public transformer, named by hub id or folder, over many texts."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch

from ucd_core.arrays import Floats
from ucd_core.errors import UcdError
from ucd_core.progress import Progress, silent
from ucd_core.teacher.english import NO_TEACHER

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase
    from transformers.utils import ModelOutput

BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively."""
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def load(
    name: str, kind: str, device: torch.device
) -> "tuple[PreTrainedTokenizerBase, PreTrainedModel]":
    """The tokenizer, and the model as the `transformers` class called `kind`."""
    try:
        import transformers
    except ImportError:
        raise UcdError(NO_TEACHER) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            model = getattr(transformers, kind).from_pretrained(
                name, dtype=fastest_dtype(device), use_safetensors=True
            )
    except (OSError, ValueError) as error:
        raise UcdError(
            f"cannot load the teacher model {name}: it is not a model folder, not cached and not "
            f"downloadable. With a network, run `hf download {name}`; or name a folder that holds "
            "it in UCD_TEACHER_TOXICITY or UCD_TEACHER_MULTILINGUAL"
        ) from error
    return tokenizer, model.to(device).eval()


class Pretrained:
    """Loads on first use, so a fit whose texts are all cached never loads it."""

    kind = "AutoModel"
    claim: str | None = None  # a second sentence, read with each text

    def __init__(
        self, name: str, device: torch.device, progress: Progress = silent, tokens: int = 256
    ) -> None:
        self.name, self._device, self._progress, self._tokens = name, device, progress, tokens

    @cached_property
    def parts(self) -> "tuple[PreTrainedTokenizerBase, PreTrainedModel]":
        return load(self.name, self.kind, self._device)

    def __call__(self, texts: list[str]) -> Floats:
        tokenizer, model = self.parts
        pairs = [self.claim] * len(texts) if self.claim else None
        ids = tokenizer(texts, pairs, truncation="only_first", max_length=self._tokens)["input_ids"]
        order = np.argsort([-len(row) for row in ids], kind="stable")
        rows = []
        for start, end in self._batches([len(ids[at]) for at in order]):
            batch = tokenizer.pad({"input_ids": [ids[at] for at in order[start:end]]})
            batch = {key: torch.tensor(value, device=self._device) for key, value in batch.items()}
            with torch.inference_mode():
                rows.append(self._read(model(**batch), batch["attention_mask"]).cpu().numpy())
            self._progress(f"teacher {self.name}", end, len(texts))
        result: Floats = np.concatenate(rows)[np.argsort(order)]
        return result

    def _batches(self, lengths: list[int]) -> Iterator[tuple[int, int]]:
        start = 0
        while start < len(lengths):
            end = min(len(lengths), start + BATCH_TOKENS[self._device.type] // lengths[start])
            yield start, end
            start = end

    def _read(self, output: "ModelOutput", mask: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError


class Encoder(Pretrained):
    """A unit-length sentence embedding for each text."""

    def _read(self, output: "ModelOutput", mask: torch.Tensor) -> torch.Tensor:
        summed = (output.last_hidden_state.float() * mask[..., None]).sum(1)
        return torch.nn.functional.normalize(summed, dim=1)


class Toxicity(Pretrained):
    """Two logits for each text: `toxic` and `insult`. Other classifiers give their last label."""

    kind = "AutoModelForSequenceClassification"

    def _read(self, output: "ModelOutput", mask: torch.Tensor) -> torch.Tensor:
        labels = {label: at for at, label in self.parts[1].config.id2label.items()}
        logits: torch.Tensor = output.logits.float()
        return logits[:, [labels.get("toxic", -1), labels.get("insult", -1)]]


class Contempt(Pretrained):
    """How likely it is, in any language, that a text entails the claim. One column."""

    kind = "AutoModelForSequenceClassification"
    claim = "The writer despises someone."

    def _read(self, output: "ModelOutput", mask: torch.Tensor) -> torch.Tensor:
        labels = {label.lower(): at for at, label in self.parts[1].config.id2label.items()}
        logits: torch.Tensor = output.logits.float()
        return logits.softmax(1)[:, [labels.get("entailment", -1)]]
