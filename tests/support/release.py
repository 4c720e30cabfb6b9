"""The last release, from the repository's history, and a teacher for it to fit with."""

import io
import re
import subprocess
import tarfile

import torch

from tests.support.broker import ROOT, need
from ucd_core.seeds import generate

RELEASE = "5577c7c"


def unpack_release(folder):
    command = ["git", "-C", ROOT, "archive", RELEASE, "streams", "ucd_core"]
    archive = subprocess.run(command, capture_output=True)
    need(archive.returncode == 0, f"a clone whose history has {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")


def tiny_teacher(folder):
    """Saves a one-layer BERT, taught the seed sentences, and returns the settings that name it."""
    import transformers  # slow, and most processes that load the fixtures have no use for it

    torch.manual_seed(0)
    seeds = [seed for seed in generate(12_000, seed=7) if seed.text.isascii()]
    words = sorted({word for seed in seeds for word in re.findall(r"\w+|\S", seed.text.lower())})
    vocabulary = {
        word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    }
    tokenizer = transformers.BertTokenizer(vocab=vocabulary)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        id2label={0: "toxic", 1: "insult"},
        problem_type="multi_label_classification",
    )
    model = transformers.BertForSequenceClassification(config)
    inputs = tokenizer(
        [seed.text for seed in seeds],
        padding=True,
        truncation=True,
        max_length=20,
        return_tensors="pt",
    )
    labels = torch.tensor([[seed.hostility] * 2 for seed in seeds])
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    for batch in torch.randint(len(seeds), (400, 96)):
        optimizer.zero_grad()
        model(
            **{name: rows[batch] for name, rows in inputs.items()}, labels=labels[batch]
        ).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return {"teacher_toxicity": str(folder), "teacher_multilingual": str(folder)}
