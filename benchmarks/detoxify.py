"""The peers: Detoxify in its fastest form, and Quix Streams keeping the same windows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.common import CACHE, timed
from ucd_core.nn.reader import by_length
from ucd_core.starter.toxicity import NAME, REVISION

SAMPLED = {"cpu": 300, "cuda": 30_000}
BATCH_TOKENS = {"cpu": (256, 1024), "cuda": (16_384, 65_536)}

Form = Callable[[np.ndarray, np.ndarray], object]
"""Takes a batch's tokens and its mask."""


def _pretrained(**options) -> torch.nn.Module:
    kind = transformers.AutoModelForSequenceClassification
    return kind.from_pretrained(NAME, revision=REVISION, **options).eval()


def _in_torch(device: torch.device, dtype: torch.dtype) -> Form:
    model = torch.inference_mode()(_pretrained(dtype=dtype).to(device))
    return lambda *batch: model(*(torch.tensor(x, device=device) for x in batch)).logits.cpu()


def _exported() -> Path:
    """With its norms and activations fused, and its weights in int8."""
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    whole, small = CACHE / "toxic-bert.onnx", CACHE / "toxic-bert-int8.onnx"
    if not small.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        names, mask = ["tokens", "mask"], torch.tensor([[1, 1, 1], [1, 1, 0]])
        torch.onnx.export(
            _pretrained(attn_implementation="eager"),
            (mask + 100, mask),
            whole,
            input_names=names,
            dynamic_axes={name: {0: "texts", 1: "length"} for name in names},
            dynamo=False,
        )
        optimize_model(str(whole), "bert", 12, 768, opt_level=0).save_model_to_file(str(whole))
        options = {"DefaultTensorType": 1}  # float, which fused operators do not declare
        quantize_dynamic(whole, small, per_channel=True, reduce_range=True, extra_options=options)
        whole.unlink()
    return small


def _in_onnx_runtime() -> Form:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_exported(), options)
    return lambda tokens, mask: session.run(None, {"tokens": tokens, "mask": mask})


class Detoxify:
    """Batched by length, in whichever form and batch size is fastest on `texts`."""

    def __init__(self, device: torch.device, texts: list[str]) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(NAME, revision=REVISION)
        self._sampled = SAMPLED[device.type]
        if device.type == "cuda":
            forms = {"float16": _in_torch(device, torch.float16)}
        else:
            native = torch.cpu._is_avx512_bf16_supported()  # elsewhere it is slower than float32
            dtype = torch.bfloat16 if native else torch.float32
            forms = {str(dtype): _in_torch(device, dtype), "ONNX Runtime int8": _in_onnx_runtime()}
        runs = {
            f"{name}, {tokens} tokens a batch": partial(self._classify, form, tokens)
            for name, form in forms.items()
            for tokens in BATCH_TOKENS[device.type]
        }
        trial = _spanning(texts, self._sampled // 3)
        for run in runs.values():
            run(trial[::10])
        self.trials = {name: len(trial) / timed(partial(run, trial)) for name, run in runs.items()}
        self._run = runs[max(self.trials, key=self.trials.get)]

    def _classify(self, form: Form, tokens: int, texts: list[str]) -> None:
        ids = self._tokenizer(texts, truncation=True, max_length=512)["input_ids"]
        for rows in by_length(np.array(list(map(len, ids))), tokens):
            batch = self._tokenizer.pad({"input_ids": [ids[n] for n in rows]}, return_tensors="np")
            form(batch["input_ids"], batch["attention_mask"])

    def rate(self, texts: list[str]) -> float:
        """Comments a second, on a sample."""
        sample = _spanning(texts, self._sampled)
        return len(sample) / timed(lambda: self._run(sample))


def _spanning(texts: list[str], size: int) -> list[str]:
    """A sample with the same spread of lengths."""
    step = max(len(texts) // size, 1)
    return sorted(texts, key=len)[step // 2 :: step]
