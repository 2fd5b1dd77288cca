"""Runs float32 linear layers on oneDNN.

PyTorch's x86 builds multiply float32 matrices with MKL, which is over twice as slow on AMD
processors. The arithmetic stays float32, so scores move only by rounding.
"""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, partial
from typing import Any

import torch
from transformers.activations import ACT2CLS
from transformers.pytorch_utils import Conv1D

Layer = Callable[[torch.Tensor], torch.Tensor]

_TYPICAL_ROWS = 512
_GELUS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}
_bypassed = ContextVar("bypassed", default=False)


@contextmanager
def bypassed(wanted: bool = True) -> Iterator[None]:
    """Have swapped layers multiply as PyTorch's own do, unpacking each weight for the moment."""
    token = _bypassed.set(wanted)
    try:
        yield
    finally:
        _bypassed.reset(token)


class PackedLinear(torch.nn.Module):
    """Holds the weight in oneDNN's layout alone, so that the model takes no more memory."""

    def __init__(self, matrix: torch.Tensor, bias: torch.Tensor | None, transposed: bool) -> None:
        super().__init__()
        matrix = (matrix.t() if transposed else matrix).detach().contiguous()
        self.out_features, self.in_features = matrix.shape
        self.bias = bias
        self._transposed = transposed
        self._packed = torch.ops.mkldnn._reorder_linear_weight(matrix, _TYPICAL_ROWS)

    @cached_property
    def weight(self) -> torch.Tensor:
        """Unpacked only for the few models that look at it."""
        matrix: torch.Tensor = self._packed.to_dense()
        return matrix.t() if self._transposed else matrix

    def forward(self, x: torch.Tensor, gelu: str | None = None) -> torch.Tensor:
        if _bypassed.get():
            return torch.nn.functional.linear(x, self._packed.to_dense(), self.bias)
        y: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            x, self._packed, self.bias, "gelu" if gelu else "none", [], gelu or ""
        )
        return y


@cache
def _available() -> bool:
    """The operators are private to PyTorch, so they are tried before they are trusted."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    matrix = torch.arange(12.0).view(4, 3)
    try:
        layer = PackedLinear(matrix, None, transposed=False)
        return torch.equal(layer(torch.eye(3)), matrix.t()) and torch.equal(layer.weight, matrix)
    except (AttributeError, RuntimeError):
        return False


def use_onednn(model: torch.nn.Module) -> bool:
    """Swap the linear layers of a model that wordflip loaded itself, for inference only.

    Layers that are not float32 on an x86 processor stay as they are. A weight that is tied to
    an embedding is copied, and the embedding keeps the original. False if none was swapped.
    """
    if not (torch.backends.mkldnn.enabled and _available()):
        return False
    # By name, so that nothing here keeps a replaced layer's weight alive.
    for name in [name for name, m in model.named_modules() if type(m) in (torch.nn.Linear, Conv1D)]:
        layer: Any = model.get_submodule(name)
        if name and layer.weight.dtype == torch.float32 and layer.weight.device.type == "cpu":
            model.set_submodule(name, PackedLinear(layer.weight, layer.bias, type(layer) is Conv1D))
    return any(isinstance(layer, PackedLinear) for layer in model.modules())


def activated(linear: Layer, activation: Layer) -> Layer:
    """`activation(linear(x))`, in one pass over memory where oneDNN can."""
    forms = {ACT2CLS[name]: form for name, form in _GELUS.items()}
    if isinstance(linear, PackedLinear) and type(activation) in forms:
        return partial(linear.forward, gelu=forms[type(activation)])
    return lambda x: activation(linear(x))
