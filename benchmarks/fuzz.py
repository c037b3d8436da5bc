"""Feed damaged messages to the wire's decoder, and damaged files to intake.

Usage: python -m benchmarks.fuzz {wire,intake} [--cases N] [--first SEED]

Each case follows from its seed alone. Cases run in a child process with limited memory and CPU time, so that
a crash or a hang is reported with its seed.
"""

import argparse
import io
import json
import multiprocessing
import random
import signal
import sys
import traceback
import warnings
import zipfile
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from importlib import import_module
from typing import Any

import msgspec
import numpy as np

from grader.judge.checks import assert_close
from grader.program.assemble import assemble
from grader.program.model import Layout
from grader.program.stubs import Stubs
from grader.sandbox.confine import limit_memory
from grader.submission.files import Member, read_members
from grader.wire.channel import decode, frame
from grader.wire.codec import DECODED
from grader.wire.handles import Remote
from grader.wire.inexact import Inexact
from grader.wire.link import Link
from grader.wire.registry import Types

CASE_SECONDS, MEMORY_MB = 5, 2048
SECRET = 1234.5
ODD: list[Any] = [None, True, 0, 1, -1, -2, 3, 7, 8, -8, 16, 624, 625, 2**24, 2**31, 2**63 - 1, -(2**63)]
ODD += [0.5, float("nan"), b"", b"\xff" * 8, bytes(48), {"a": 1}]
ODD += ["", "|O", "|O8", "|V8", "|S0", "<U1", "|S99999", "<M8", "<f16", "Random", "float32", "Linear", "meta"]
ODD += [[], [0], ["@", 1], ["@", 2], ["@", -1], [0, 2**40], ["range", 0, 2**24, 1], "copy", "handle"]
SOURCE = '''import numpy as np
from helper import (a,
    b)
%time x = 1
@cache
def lengths(x, axis=-1):
    """By row: é."""
    if x.ndim > 1:
        return np.sqrt((x**2).sum(axis))
    return f"{x!r:>{axis}}"

class Model:
    def forward(self): return [n for n in self]
'''
TOKENS = [
    *"()[]{}:,\\'\"\t\n\r\f\0@%!?\ufeff\u2028",
    '"""',
    "def ",
    "class ",
    "\n<<<<<<< a\n",
    "\n>>>>>>> b\n",
]
TOKENS += ["%%time\n", "get_ipython()", "\nreturn ", "lambda: ", "not ", "def ²", "\n    "]


def damage_tree(rng: random.Random, tree: list[Any], odd: list[Any]) -> None:
    """Replace, drop or repeat a few nodes of nested lists and dicts."""
    places: list[tuple[Any, Any]] = []
    for node in (pending := [tree]):
        for key in node if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            pending += [node[key]] if isinstance(node[key], list | dict) else []
    for node, key in rng.choices(places, k=rng.choice([0, 1, 1, 1, 2, 4])):
        with suppress(LookupError):  # an earlier change took this place away
            other, other_key = rng.choice(places)
            action, new = rng.random(), rng.choice([rng.choice(odd), other[other_key]])
            if action < 0.1:
                del node[key]
            elif action < 0.6 and isinstance(node[key], bytes):
                node[key] = damage_bytes(rng, node[key])
            elif action < 0.2 and isinstance(node, list):
                node.insert(key, node[key])
            else:
                node[key] = msgspec.msgpack.decode(msgspec.msgpack.encode(new))


def damage_bytes(rng: random.Random, data: bytes) -> bytes:
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, min(len(data), rng.choice([32, len(data)])))
        new = rng.choice([rng.randbytes(1), b"\xff" * 4, bytes(4), b"\x7f", b"\x80"])
        data = data[:start] + new + data[start + rng.choice([len(new)] * 6 + [0, 20]) :]
    return data


def _samples(torch: Any) -> list[Callable[[], Any]]:
    samples: list[Callable[[], Any]] = [
        lambda: [1, 2**70, "é", 1j, (None, ...), range(3), slice(1, 2), frozenset({1, 2})],
        lambda: {"a": {1, 2}, "b": Counter("ab"), "c": defaultdict(list, a=[1]), "d": OrderedDict(a=1)},
        lambda: (np.float32(1), np.str_("a"), np.dtype("i4"), np.array(["ab"]), np.zeros((0, 2))),
        lambda: np.arange(6.0).reshape(2, 3).T,
        lambda: [(whole := np.arange(6.0)), whole[::-2], np.arange(9)[::3]],
        lambda: [np.array([None, "a"]), np.ma.array([1, 2], mask=[False, True]), np.zeros(1, "i1,M8[D]")],
        lambda: [random.Random(0), np.random.RandomState(0), np.random.default_rng(0)],
        lambda: [deque([1], 2), {1: 2}.items(), Fraction(1, 3), Decimal("1.5"), datetime(2024, 1, 2)],
        lambda: [
            KeyError("a"),
            json.JSONDecodeError("b", "c", 0),
            np.linalg.eigh(np.eye(2)),
            io.BytesIO(b"a"),
        ],
        lambda: lambda: None,
        lambda: import_module("scipy.sparse").csr_array(np.eye(2)),
        lambda: import_module("pandas").DataFrame({"a": [1, 2], "b": ["x", None]}).astype({"a": "category"}),
    ]
    if torch:
        samples += [
            lambda: [
                torch.ones(2, 3).T,
                torch.ones(2, dtype=torch.bfloat16),
                torch.int8,
                torch.device("cpu"),
            ],
            lambda: [(whole := torch.ones(4, 2)), whole[1:, 0], torch.eye(2).to_sparse()],
            lambda: torch.ones(2, requires_grad=True) * 2,
            lambda: torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.BatchNorm1d(1)),
            lambda: torch.Generator().manual_seed(0),
        ]
    return samples


class SilentLink(Link):
    """One side of a link whose other side answers nothing."""

    def __init__(self, types: Types, is_judge: bool) -> None:
        self.is_judge = is_judge
        super().__init__(types, {})

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        raise RuntimeError("the other side does not answer")


def _use(value: Any, types: Types, depth: int = 0) -> None:
    """As a test would. It may raise, but the value must be of a type that the wire allows."""
    assert type(value) in DECODED or issubclass(type(value), Remote) or types.of(value), type(value)
    if issubclass(type(value), np.ndarray) and value.dtype.kind == "f":
        assert not (value == SECRET).any(), "the reply reads memory that the worker was never sent"
    uses: list[Callable[[Any], Any]] = [repr, lambda v: v == 1, lambda v: assert_close(v, [1.0, 2.0])]
    uses += [
        lambda v: v.random(),
        lambda v: v.sum().backward(),
        lambda v: v @ np.ones(2),
        lambda v: types.torch.rand(700, generator=v),
    ]
    for use in uses:
        with suppress(Exception, Inexact):
            use(value)
    if depth < 3 and issubclass(type(value), list | tuple | dict):
        for part in list(value.values() if isinstance(value, dict) else value)[:10]:
            _use(part, types, depth + 1)


def wire(rng: random.Random, types: Types) -> bool:
    """One call with a damaged reply. Returns whether the judge accepted it."""
    judge, worker = SilentLink(types, True).codec, SilentLink(types, False).codec
    table = np.array([[1.0, SECRET]] * 4)
    given: list[Any] = [table[:, 0], {"a": 1}, *([types.torch.ones(2)] if types.torch else [])]
    (twin,) = worker.unpack(*decode(frame(judge.pack([given]))[4:]))
    twin[1]["b"] = rng.choice(_samples(types.torch))()
    for array in twin[::2]:
        array += 1
    message = decode(frame(worker.pack([twin.pop(1), twin[0][1:]]))[4:])
    damage_tree(rng, message, ODD)
    data = msgspec.msgpack.encode(message)
    try:
        values = judge.unpack(*decode(damage_bytes(rng, data) if rng.random() < 0.1 else data))
    except (Exception, Inexact):  # the supervisor ends the worker
        values = None
    else:
        _use([values, given], types)
    assert (table[:, 1] == SECRET).all(), "the reply wrote to memory that the worker was never sent"
    return values is not None


def _source(rng: random.Random) -> str:
    text = SOURCE
    for _ in range(rng.randint(0, 5)):
        start, token = rng.randint(0, len(text)), rng.choice(TOKENS) * rng.choice([1] * 20 + [300])
        text = text[:start] + token + text[start + rng.choice([0, 0, 1, 10]) :]
    return text


def _file(rng: random.Random, depth: int = 0) -> tuple[str, bytes]:
    name = rng.choice(["rows.py", "a/rows (1).py", "helper.py", "work.ipynb", "work.zip"][: 5 - (depth > 2)])
    if name.endswith(".py"):
        data = _source(rng).encode(rng.choice(["utf-8", "utf-8", "utf-16", "cp1252"]), "replace")
    elif name.endswith(".ipynb"):
        cells = [
            {"cell_type": "code", "source": _source(rng).splitlines(True), "metadata": {}, "outputs": []}
        ]
        notebook = [{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}]
        damage_tree(rng, notebook, [value for value in ODD if not isinstance(value, bytes)])
        data = json.dumps(notebook)[1:-1].encode()
    else:
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for inner, content in dict(_file(rng, depth + 1) for _ in range(rng.randint(1, 3))).items():
                archive.writestr(zipfile.ZipInfo(inner), content, rng.choice([0, zipfile.ZIP_DEFLATED]))
        data = stream.getvalue()
        if rng.random() < 0.5:  # its index is at the end
            data = data[:-150] + damage_bytes(rng, data[-150:][::-1])[::-1]
    return name, damage_bytes(rng, data) if rng.random() < 0.2 else data


@cache
def _stubs() -> Stubs:
    handed_out = {"rows.py": "def lengths(x):\n    raise NotImplementedError\n"}
    return Stubs(Layout(names={"rows.py": ["lengths", "Model"]}, handed_out=handed_out))


def intake(rng: random.Random) -> bool:
    """One damaged file, read and compiled. Returns whether it was accepted."""
    name, data = _file(rng)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        submission = read_members("student-001", [Member(name, partial(io.BytesIO, data))])
        msgspec.json.encode(submission)
        msgspec.msgpack.encode(assemble(submission, _stubs()))
    return not submission.refused


def _run(case: Callable[[random.Random], bool], end: int, progress: Any) -> None:
    limit_memory(MEMORY_MB)
    while progress[0] < end:
        signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)  # which kills, as nothing handles it
        try:
            progress[1] += case(random.Random(progress[0]))
        except Exception:
            traceback.print_exc(limit=-3)
            sys.exit(1)
        progress[0] += 1


def main() -> int:
    parser = argparse.ArgumentParser(description="Fuzz the wire's decoder, or intake.")
    parser.add_argument("target", choices=["wire", "intake"])
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    case = partial(wire, types=Types(with_torch=True)) if options.target == "wire" else intake
    context, end, faults = multiprocessing.get_context("fork"), options.first + options.cases, 0
    progress = context.RawArray("q", [options.first, 0])  # the next seed, and how many were accepted
    while progress[0] < end:
        (child := context.Process(target=_run, args=(case, end, progress))).start()
        child.join()
        if child.exitcode:
            print(f"seed {progress[0]}: exit code {child.exitcode}", flush=True)
            progress[0], faults = progress[0] + 1, faults + 1
    print(f"{options.target}: {options.cases:,} cases, {progress[1]:,} accepted, {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
