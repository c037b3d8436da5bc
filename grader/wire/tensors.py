"""Tensors, modules and gradients on the wire."""

import ctypes
import math
import struct
from collections.abc import Callable, Sequence
from functools import cache
from operator import index
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import grad  # bound now: a ban on autograd is not for the wire
from torch.autograd.function import once_differentiable
from torch.autograd.graph import GradientEdge

from grader.wire.values import Data, Frozen, Parts, Shared, checked_shape, require

NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
DTYPES = {name: getattr(torch, name) for name in NAMES.split()}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
LAYERS = {
    name: kind for name, kind in vars(nn).items() if isinstance(kind, type) and issubclass(kind, nn.Module)
}
SLOTS = ("_parameters", "_buffers", "_modules")


def _address(tensor: Tensor) -> int:
    """Where its values lie, in order, or else 0. Copying them directly is several times as fast as torch."""
    is_plain = tensor.layout is torch.strided and not (tensor.is_conj() or tensor.is_neg())
    return tensor.data_ptr() if is_plain and tensor.is_contiguous() else 0


def _content(tensor: Tensor) -> Data:
    if address := _address(tensor):
        return [DTYPE_NAMES[tensor.dtype], [*tensor.shape], ctypes.string_at(address, tensor.nbytes), []]
    dense = tensor if tensor.layout is torch.strided else tensor.to_dense()
    # The order of the strides, because `view` works on some layouts only.
    order = [] if dense.is_contiguous() else sorted(range(dense.ndim), key=dense.stride, reverse=True)
    raw = dense.detach().view(torch.int16) if dense.dtype is torch.bfloat16 else dense
    return [DTYPE_NAMES[tensor.dtype], list(tensor.shape), raw.numpy(force=True).tobytes(), order]


def _tensor(name: str, shape: list[int], content: bytes, order: list[int]) -> Tensor:
    dtype = DTYPES[name]
    require(math.prod(map(index, checked_shape(shape))) * dtype.itemsize == len(content))
    tensor = torch.empty(shape, dtype=dtype, device="cpu")
    require(_overwrite(tensor, content) or not content)
    if order:
        inverse = [order.index(axis) for axis in range(len(order))]
        return tensor.permute(order).contiguous().permute(inverse).clone()  # so that it is not a view
    return tensor


def _overwrite(tensor: Tensor, content: bytes) -> bool:
    require(isinstance(content, bytes) and len(content) == tensor.nbytes)
    return bool((address := _address(tensor)) and ctypes.memmove(address, content, len(content)))


class Tensors(Shared):
    type = Tensor

    def accepts(self, value: Any) -> bool:
        return value.dtype in DTYPE_NAMES and value.is_cpu and not value.is_nested

    def read(self, value: Any) -> tuple[Data, Parts]:
        gradient = value.grad if (is_leaf := value.is_leaf) else None
        if gradient is not None and not gradient.is_leaf:
            gradient = gradient.detach()
        data = [_content(value), is_leaf and value.requires_grad, issubclass(type(value), nn.Parameter)]
        return data, (gradient,)

    def create(self, data: Data) -> Any:
        tensor = _tensor(*data[0])
        return nn.Parameter(tensor, False) if data[2] else tensor

    def fill(self, value: Any, data: Data, parts: Parts) -> None:
        if value.is_leaf:
            if value.requires_grad != data[1]:
                value.requires_grad = data[1]
            if value.grad is not parts[0]:
                value.grad = parts[0]

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        name, shape, content, _ = data[0]
        is_alike = (DTYPES[name], shape) == (value.dtype, [*value.shape])
        if value.layout is not torch.strided:
            with torch.no_grad():
                value.copy_(_tensor(*data[0]).to_sparse(layout=value.layout))
        elif not is_alike or 0 in value.stride():
            value.requires_grad_(False).data = _tensor(*data[0])
        elif not _overwrite(value, content):
            value.data.copy_(_tensor(*data[0]))
        self.fill(value, data, parts)

    def is_pinned(self, value: Any) -> bool:
        return value.requires_grad  # a graph may hold it


@cache
def _shell_class(layer: str) -> type[nn.Module]:
    def __getattr__(self: nn.Module, name: str) -> Any:
        try:
            return nn.Module.__getattr__(self, name)
        except AttributeError:
            if name.startswith("_") or "_ask" not in vars(self):
                raise
            return self._ask("getattr", self, name)  # type: ignore[operator]

    def __deepcopy__(self: nn.Module, memo: Any) -> Any:
        if "_ask" in vars(self):
            return self._ask("copy", self)  # type: ignore[operator]
        raise TypeError("copy the whole module, then take the slice")

    return type(layer, (LAYERS[layer],), {"__getattr__": __getattr__, "__deepcopy__": __deepcopy__})


@cache
def _layer_name(kind: type) -> str:
    return next(base.__name__ for base in kind.__mro__ if LAYERS.get(base.__name__) is base)


class Modules(Shared):
    """The twin is a shell: it has the parameters, buffers and children, and asks the original to run."""

    type = nn.Module

    def read(self, value: Any) -> tuple[Data, Parts]:
        own, parts = vars(value), []
        data = [_layer_name(value.__class__), bool(own.get("training", True))]
        for slot in SLOTS:
            data.append([*(members := own.get(slot, {}))])
            parts += members.values()
        return data, parts

    def create(self, data: Data) -> Any:
        shell = object.__new__(_shell_class(data[0]))
        nn.Module.__init__(shell)
        return shell

    def connect(self, shell: Any, ask: Callable[..., Any]) -> None:
        vars(shell).update(
            _ask=ask, forward=lambda *args, **kwargs: ask("call", shell, args, (*kwargs.items(),))
        )

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.training, remaining = bool(data[1]), iter(parts)
        for slot, names, kind in zip(SLOTS, data[2:], (Tensor, Tensor, nn.Module), strict=True):
            members = {name: next(remaining) for name in names}
            require(
                all(isinstance(name, str) and isinstance(part, kind | None) for name, part in members.items())
            )
            vars(value)[slot].clear()
            vars(value)[slot].update(members)

    def is_pinned(self, value: Any) -> bool:
        return True


class Generators(Shared):
    type = torch.Generator

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [value.get_state().numpy().tobytes()], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        _, left, _, position = struct.unpack_from("QiiQ", data[0])
        require(left + position <= 625)  # torch would read past the end of the state
        value.set_state(torch.frombuffer(bytearray(data[0]), dtype=torch.uint8))


FROZEN = [
    Frozen(torch.dtype, lambda dtype: (DTYPE_NAMES[dtype],), DTYPES.__getitem__),
    Frozen(torch.device, lambda device: (str(device),), lambda name: torch.device(str(name))),
]
SHARED = [Tensors(), Modules(), Generators()]


class _Bridge(torch.autograd.Function):
    """Stands for the part of the graph that lies on the other side."""

    @staticmethod
    def forward(ctx: Any, graphs: "Graphs", number: int, contents: list[Data], *inputs: Tensor) -> Any:
        ctx.graphs, ctx.number, ctx.count = graphs, number, len(inputs)
        ctx.set_materialize_grads(False)
        return tuple(_tensor(*content) for content in contents)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *upstream: Tensor | None) -> Any:
        # While this side answers for its own part, the other side carries the gradient on from here.
        if ctx.graphs.is_answering or all(part is None for part in upstream):
            return (None,) * (3 + ctx.count)
        return None, None, None, *ctx.graphs.ask("backward", ctx.number, upstream)


class Graphs:
    """Computed tensors cross as copies, those of one message as the outputs of one node of the graph."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self.ask = ask
        self.is_answering = False
        self._sent: list[tuple[list[Tensor], list[Any]]] = []

    def send(self, tensors: list[Tensor]) -> tuple[Data, Parts]:
        """The tensors, and what they depend on: leaves, and (message, position) of those received."""
        with torch.inference_mode(False), torch.enable_grad():
            outputs = [tensor.clone() for tensor in tensors]  # safe from later changes in place
        inputs: list[Any] = []
        names: list[Any] = []
        edges: list[tuple[Any, int]] = [(output.grad_fn, 0) for output in outputs]
        seen = set()
        while edges:
            node, position = edge = edges.pop()
            if node is None or edge in seen:
                continue
            seen.add(edge)
            if getattr(node, "graphs", None) is self:
                inputs.append(GradientEdge(node, position))
                names.append((node.number, position))
            elif hasattr(node, "variable"):
                inputs.append(node.variable)
                names.append(node.variable)
            else:
                edges += node.next_functions
        self._sent.append((outputs, inputs))
        return [len(self._sent) - 1, [_content(tensor) for tensor in tensors]], names

    def receive(self, data: Data, names: Parts) -> Sequence[Tensor]:
        inputs = [name if isinstance(name, Tensor) else self._sent[name[0]][0][name[1]] for name in names]
        with torch.inference_mode(False), torch.enable_grad():
            return _Bridge.apply(self, *data, *inputs)

    def backward(self, number: int, upstream: Sequence[Tensor | None]) -> tuple[Tensor | None, ...]:
        outputs, inputs = self._sent[number]
        used = [(output, part) for output, part in zip(outputs, upstream, strict=True) if part is not None]
        wanted = [source for source in inputs if getattr(source, "requires_grad", True)]
        self.is_answering = True
        try:
            ends, parts = zip(*used, strict=True)
            found = iter(grad(ends, wanted, parts, retain_graph=True, allow_unused=True) if wanted else ())
        finally:
            self.is_answering = False
        return tuple(next(found) if getattr(source, "requires_grad", True) else None for source in inputs)
