"""Tensors and torch's generators on the wire."""

import ctypes
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from grader.wire.arrays import view_of
from grader.wire.inexact import Inexact
from grader.wire.kinds import Container, Data, Frozen, Parts, require
from grader.wire.memory import BULK_BYTES, Layout, Place, Strided, checked_shape, content, elements

NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
DTYPES = {name: getattr(torch, name) for name in NAMES.split()}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
SPARSE = {str(layout): layout for layout in (torch.sparse_coo, torch.sparse_csr, torch.sparse_csc)}
LAZY: dict[str, Any] = {cls.__name__: cls for cls in (nn.UninitializedParameter, nn.UninitializedBuffer)}


def _layout(tensor: Tensor) -> Layout:
    size = tensor.itemsize
    return Layout(tensor.data_ptr(), tuple(tensor.shape), tuple([n * size for n in tensor.stride()]), size)


def _describe(tensor: Tensor) -> Data:
    """Its memory is read in place, because `numpy()` would forbid resizing it ever after."""
    if tensor.dtype not in DTYPE_NAMES or not tensor.is_cpu or tensor.is_nested:
        raise Inexact(f"a tensor of {tensor.dtype} on the device {tensor.device} cannot cross")
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.nbytes < BULK_BYTES and (tensor.is_contiguous() or not tensor.nbytes):
        held: Any = ctypes.string_at(tensor.data_ptr(), tensor.nbytes)
    else:
        held = content(_layout(tensor).window(tensor))
    return [DTYPE_NAMES[tensor.dtype], [*tensor.shape], held]


def _overwrite(tensor: Tensor, held: Any) -> None:
    if type(held) is bytes and tensor.is_contiguous():
        require(len(held) == tensor.nbytes)
        ctypes.memmove(tensor.data_ptr(), held, len(held))
    else:
        _layout(tensor).window(tensor)[...] = elements(held, f"V{tensor.itemsize}", tensor.shape)


def _build(data: Data, place: Place | None = None) -> Tensor:
    dtype, shape = DTYPES[data[0]], checked_shape(data[1])
    elements(data[2], f"V{dtype.itemsize}", shape)  # checks its size before anything is allocated
    if place is None:
        tensor = torch.empty(shape, dtype=dtype, device="cpu")
    else:
        layout, parent = place
        require(layout.itemsize == dtype.itemsize and all(n % dtype.itemsize == 0 for n in layout.strides))
        strides = [n // dtype.itemsize for n in layout.strides]
        if isinstance(parent, Tensor):
            offset, rest = divmod(layout.address - parent.untyped_storage().data_ptr(), dtype.itemsize)
            require(not rest)
            return _on_storage(parent.untyped_storage(), dtype, offset, shape, strides)
        if parent is not None and parent.flags.writeable:
            same = np.int16 if dtype is torch.bfloat16 else data[0]
            return torch.from_numpy(view_of(parent, np.dtype(same), layout)).view(dtype).detach()
        tensor = torch.empty_strided(shape, strides, dtype=dtype, device="cpu")
    _overwrite(tensor, data[2])
    return tensor


def _on_storage(
    storage: Any, dtype: Any, offset: int, shape: Sequence[int], strides: Sequence[int]
) -> Tensor:
    return torch.empty(0, dtype=dtype, device="cpu").set_(storage, offset, shape, strides)


def _describe_sparse(tensor: Tensor) -> Data:
    if str(tensor.layout) not in SPARSE:
        raise Inexact(f"a tensor of the layout {tensor.layout} cannot cross")
    entries = tensor.detach().to_sparse_coo()
    described = [_describe(entries._indices()), _describe(entries._values()), entries.is_coalesced()]
    return [str(tensor.layout), [*tensor.shape], described]


def _build_sparse(data: Data) -> Tensor:
    indices, values, is_coalesced = data[2]
    tensor = torch.sparse_coo_tensor(_build(indices), _build(values), data[1], check_invariants=True)
    tensor = tensor.coalesce() if is_coalesced else tensor
    return tensor if SPARSE[data[0]] is torch.sparse_coo else tensor.to_sparse(layout=SPARSE[data[0]])


class Tensors(Strided):
    """The data ends with whether it requires grad, is a leaf, and is a Parameter. Its part is its grad."""

    name, types = "torch.Tensor", (Tensor, nn.Parameter, *LAZY.values())

    def read(self, value: Any) -> tuple[Data, Parts]:
        if type(value).__name__ in LAZY:
            return [type(value).__name__, [], DTYPE_NAMES[value.dtype], value.requires_grad, True, False], [
                None
            ]
        is_leaf = value.is_leaf
        data = _describe(value) if value.layout is torch.strided else _describe_sparse(value)
        gradient = value.grad if is_leaf or value.retains_grad or "_has_grad" in vars(value) else None
        return [*data, value.requires_grad, is_leaf, type(value) is nn.Parameter], (gradient,)

    def layout(self, value: Any) -> Layout | None:
        if type(value).__name__ in LAZY or value.layout is not torch.strided:
            return None
        return None if value.is_conj() or value.is_neg() or not value.nbytes else _layout(value)

    def shape(self, value: Any) -> Sequence[int]:
        return value.shape if self.layout(value) else ()

    def stamp(self, value: Any) -> Any:
        if type(value).__name__ in LAZY or value.layout is not torch.strided:
            return None
        return value.data_ptr(), value.stride(), value.is_leaf or value._version

    def create_at(self, data: Data, parts: Parts, place: Place | None) -> Any:
        with torch.inference_mode(False):
            if data[0] in LAZY:
                return LAZY[data[0]](bool(data[3]), dtype=DTYPES[data[2]])
            tensor = _build_sparse(data) if data[0] in SPARSE else _build(data, place)
            value = nn.Parameter(tensor, False) if data[5] else tensor
        self._write_links(value, data, parts)
        return value

    def move(self, value: Any, data: Data, place: Place | None) -> None:
        with torch.inference_mode(False):
            new = _build(data, place)
            if type(value).__name__ in LAZY:
                value.materialize(())
            if value.is_leaf and not new.is_floating_point():
                value.requires_grad_(False)
            value.data = new

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        if data[0] in SPARSE:
            value.detach().copy_(new := _build_sparse(data))
            value.data = new
        elif self.layout(value) and [DTYPE_NAMES[value.dtype], [*value.shape]] == data[:2]:
            _overwrite(value, data[2])
        elif data[0] not in LAZY:
            self.move(value, data, None)
        self._write_links(value, data, parts)

    def _write_links(self, value: Any, data: Data, parts: Parts) -> None:
        requires_grad, is_leaf, (gradient,) = data[3], data[4], parts
        if is_leaf and not value.is_leaf:
            value.detach_()
        if is_leaf and value.requires_grad != requires_grad:
            value.requires_grad = requires_grad
        if not is_leaf and gradient is not None:
            value._has_grad, value.grad = True, gradient  # the original retains it
        elif is_leaf and value.grad is not gradient:
            if value._backward_hooks and gradient is not None:
                raise Inexact("a tensor has a hook on one side, and gets its gradient on the other")
            value.grad = gradient

    def weakly(self, value: Any) -> Callable[[], Any] | None:
        if value.requires_grad:
            return None if value.is_leaf else weakref.ref(value)  # a graph may give a leaf a gradient
        if type(value) is not Tensor or value.layout is not torch.strided:
            return weakref.ref(value)
        # A tensor that is gone still matters while its memory can be reached, as through `detach()`.
        tensor, storage = weakref.ref(value), weakref.ref(value.untyped_storage())
        geometry: Any = value.dtype, value.storage_offset(), value.shape, value.stride()

        def revive() -> Any:
            if (found := tensor()) is None and (memory := storage()) is not None:
                return _on_storage(memory, *geometry)
            return found

        return revive


class Generators(Container):
    name, types = "torch.Generator", (torch.Generator,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        return [value.get_state().numpy().tobytes()], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        _, left, _, position = struct.unpack_from("QiiQ", data[0])
        require(left + position <= 625)  # torch would read past the end of the state
        value.set_state(torch.frombuffer(bytearray(data[0]), dtype=torch.uint8))


def _by_name(cls: type) -> Frozen:
    known = {str(value): value for value in vars(torch).values() if type(value) is cls}
    return Frozen(f"torch.{cls.__name__}", (cls,), lambda value: (str(value),), known.__getitem__)


KINDS = [
    Tensors(),
    Generators(),
    _by_name(torch.dtype),
    _by_name(torch.layout),
    Frozen("torch.Size", (torch.Size,), tuple, lambda *counts: torch.Size(counts)),
    Frozen("torch.device", (torch.device,), lambda device: (str(device),), lambda n: torch.device(str(n))),
]
GLOBAL_GENERATORS = {
    Generators.name: (torch.default_generator, lambda: torch.default_generator.get_state().numpy().tobytes())
}
