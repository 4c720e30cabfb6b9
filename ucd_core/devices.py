"""Choosing where the networks run, and living within a GPU's memory."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from ucd_core.errors import UcdError

Item = TypeVar("Item")
Result = TypeVar("Result")


def pick_device(name: str) -> torch.device:
    """`auto` takes a GPU that works. Of one that does not it warns, and `cuda` refuses it."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    fault = _fault_of(torch.device("cuda")) if torch.cuda.is_available() else "torch sees no GPU"
    if not fault:
        return torch.device("cuda")
    if name == "cuda":
        raise UcdError(f"the device is set to cuda, but {fault}: set UCD_DEVICE=cpu")
    logging.getLogger("ucd").warning("using the CPU, because %s", fault)
    return torch.device("cpu")


def _fault_of(device: torch.device) -> str | None:
    """A GPU may be listed, and yet be full, too old for this torch, or without cuBLAS or cuDNN."""
    try:
        rows = torch.ones(8, 8, device=device)
        torch.nn.GRU(8, 8, device=device)(rows @ rows)[0].sum().item()
    except Exception as error:  # torch raises several kinds that share no other base
        return f"the GPU does not work ({' '.join(str(error).splitlines()[:1])})"
    return None


def retry_on_oom(
    work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]
) -> list[Result]:
    """`work(items)`, retried on smaller and smaller parts while the device runs out of memory."""
    try:
        return work(items) if items else []
    except torch.OutOfMemoryError:
        if len(items) == 1:
            raise
    middle = len(items) // 2
    return retry_on_oom(work, items[:middle]) + retry_on_oom(work, items[middle:])
