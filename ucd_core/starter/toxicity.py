"""toxic-bert, the model behind Detoxify. It rates words and short comments for the starter."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
import transformers

from ucd_core.arrays import Floats
from ucd_core.errors import UcdError
from ucd_core.nn.reader import by_length
from ucd_core.progress import Progress, silent
from ucd_core.starter.cache import cached

NAME, REVISION = "unitary/toxic-bert", "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94"
LABELS = ("toxic", "insult")
BATCH_TOKENS = {"cpu": 2048, "cuda": 65_536}


class Toxicity:
    """Loads on first use, so a build whose texts are all cached never loads it."""

    def __init__(self, cache: Path, device: torch.device, progress: Progress = silent) -> None:
        self._cache, self._device, self._progress = cache, device, progress

    def __call__(self, texts: Sequence[str]) -> Floats:
        """The probability of each of `LABELS` [texts, 2]."""
        logits = cached(self._cache, f"toxicity {NAME}", texts, self.logits)
        found: Floats = 1 / (1 + np.exp(-logits))
        return found

    @cached_property
    def _parts(self) -> tuple[transformers.PreTrainedTokenizerBase, transformers.PreTrainedModel]:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        native = self._device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            NAME,
            revision=REVISION,
            dtype=torch.bfloat16 if native else torch.float32,
            use_safetensors=True,
        )
        if missing := set(LABELS) - model.config.label2id.keys():
            raise UcdError(f"{NAME} has no label {' or '.join(sorted(missing))}")
        tokenizer = transformers.AutoTokenizer.from_pretrained(NAME, revision=REVISION)
        return tokenizer, model.to(self._device).eval()

    @torch.inference_mode()
    def logits(self, texts: list[str], tokens: int = 256) -> Floats:
        """Not cached. Batched by length, and in bfloat16 where the hardware multiplies that."""
        tokenizer, model = self._parts
        ids = tokenizer(texts, truncation=True, max_length=tokens)["input_ids"]
        columns = [model.config.label2id[label] for label in LABELS]
        found, done = np.empty((len(texts), len(LABELS)), np.float32), 0
        for rows in by_length(np.array(list(map(len, ids))), BATCH_TOKENS[self._device.type]):
            batch = tokenizer.pad({"input_ids": [ids[at] for at in rows]}, return_tensors="pt")
            found[rows] = model(**batch.to(self._device)).logits[:, columns].float().cpu().numpy()
            self._progress(NAME, done := done + len(rows), len(texts))
        return found
