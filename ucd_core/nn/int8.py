"""A linear layer in 8-bit integers, which a CPU multiplies two to four times as fast as floats."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from ucd_core.nn.reader import ReaderNetwork

MOST_WEIGHT = 63
"""Seven bits. AVX2 adds pairs of products in 16 bits, which eight would overflow."""


def _rounded_up(rows: int) -> int:
    """oneDNN compiles and keeps 200 KB of kernels for each number of rows, so few are used."""
    step = 8 if rows <= 64 else 32
    return -(-rows // step) * step


class Int8Linear(nn.Module):
    """y = W x + b, with each row of x rounded to 256 steps between its own least and greatest.

    The sums are whole numbers and no scale is shared between rows, so a row's result is the same,
    to the last bit, in any batch. For inference only.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach().float()
        self._scales = weight.abs().amax(1).clamp(min=1e-9) / MOST_WEIGHT
        whole = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zeros = torch.zeros_like(self._scales, dtype=torch.int64)
        self._sums, self._bias = whole.sum(1) * self._scales, linear.bias.detach().float()

    def forward(self, x: Tensor) -> Tensor:
        least = x.amin(1, keepdim=True)
        step = (x.amax(1, keepdim=True) - least).div_(255).clamp_(min=1e-9)
        whole = x.new_empty(_rounded_up(len(x)), x.shape[1], dtype=torch.uint8)
        # By way of int16, as torch's cast from float to uint8 is not vectorised.
        whole[: len(x)] = (x - least.sub(step, alpha=0.5)).div_(step).short()
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self._packed, self._scales, self._zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        y = y[: len(x)]
        return torch.addcmul(self._bias, y, step, out=y).addcmul_(least, self._sums)


def quantized(network: ReaderNetwork) -> ReaderNetwork:
    """A copy in integers if it is on an x86 CPU, and otherwise itself."""
    if network.positions.is_cuda or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return network
    # It shares the tensors, which the embeddings make large.
    copy = deepcopy(
        network, {id(each): each for each in network.state_dict(keep_vars=True).values()}
    )
    for layer in copy.layers:
        for name, child in layer.named_children():
            if isinstance(child, nn.Linear):
                setattr(layer, name, Int8Linear(child))
    return copy
