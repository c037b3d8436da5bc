"""Gradients across the wire. The computed tensors of one message become the outputs of one node."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import grad  # bound now: a ban on autograd is not for the wire
from torch.autograd.graph import GradientEdge

from grader.wire.kinds import Parts, Peer, require


class _Bridge(torch.autograd.Function):
    """Stands for the part of the graph that lies on the other side."""

    @staticmethod
    def forward(ctx: Any, graphs: "Graphs", number: int, count: int, *tensors: Tensor) -> Any:
        """The first `count` tensors hold their values already, and are made outputs in place."""
        ctx.graphs, ctx.number, ctx.count, ctx.inputs = graphs, number, count, len(tensors) - count
        ctx.set_materialize_grads(False)
        ctx.mark_dirty(*tensors[:count])
        return tensors[:count]

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor | None) -> Any:
        found: Sequence[Tensor | None] = [None] * ctx.inputs
        # While this side answers for its own part, the other side carries the gradient on from here.
        if not ctx.graphs.is_answering and any(part is not None for part in upstream):
            if torch.is_grad_enabled():
                ctx.graphs.link.refuse("a gradient that crosses cannot be differentiated again")
            is_kept = torch._C._autograd._get_current_graph_task_keep_graph()
            found = ctx.graphs.link.ask("backward", ctx.number, upstream, is_kept)
        return (None,) * (3 + ctx.count) + tuple(found)


class Graphs:
    def __init__(self, link: Peer) -> None:
        self.link = link
        self.is_answering = False
        self._sent: list[tuple[list[Tensor], list[Any]]] = []
        self._spent: dict[int, Sequence[Tensor | None]] = {}  # passes that did not ask to keep the graph

    @staticmethod
    def computed(values: Iterable[Any]) -> list[Tensor]:
        return [value for value in values if type(value) is Tensor and not value.is_leaf]

    def send(self, tensors: list[Tensor]) -> tuple[int, Parts]:
        """Their node's number, and what they depend on: leaves, and (number, position) of those received."""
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
        return len(self._sent) - 1, names

    def receive(self, number: int, tensors: Parts, names: Parts) -> None:
        require(all(type(tensor) is Tensor for tensor in tensors))
        inputs = [name if isinstance(name, Tensor) else self._sent[name[0]][0][name[1]] for name in names]
        with torch.inference_mode(False), torch.enable_grad():
            # A node with several outputs may not change a view in place.
            outputs = [tensor.detach().clone() if tensor._is_view() else tensor for tensor in tensors]
            _Bridge.apply(self, number, len(outputs), *outputs, *inputs)
            for tensor, output in zip(tensors, outputs, strict=True):
                if tensor is not output:
                    tensor.copy_(output)

    def backward(self, number: int, upstream: Sequence[Tensor | None], is_kept: bool) -> Parts:
        # Several nodes can share this side's graph, so no pass frees it. When a node is visited again,
        # the pass that should have done so is repeated, and torch raises as it would in one process.
        if number in self._spent:
            self._gradients(number, self._spent.pop(number), retain_graph=False)
        if not is_kept:
            self._spent[number] = [
                part if part is None else part.new_zeros(()).expand_as(part) for part in upstream
            ]
        return self._gradients(number, upstream, retain_graph=True)

    def _gradients(self, number: int, upstream: Sequence[Tensor | None], retain_graph: bool) -> Parts:
        outputs, inputs = self._sent[number]
        used = [(output, part) for output, part in zip(outputs, upstream, strict=True) if part is not None]
        wanted = [source for source in inputs if getattr(source, "requires_grad", True)]
        self.is_answering = True
        try:
            ends, parts = zip(*used, strict=True)
            found = iter(grad(ends, wanted, parts, retain_graph, allow_unused=True) if wanted else ())
        finally:
            self.is_answering = False
        return tuple(next(found) if getattr(source, "requires_grad", True) else None for source in inputs)
