"""The global generators of `random`, NumPy and torch, which both sides of the wire keep in step."""

import ctypes
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

_entropy = random.Random()


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    _entropy.seed(seed + 1)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed % 2**63)


def _memory(value: Any, kind: type) -> memoryview:
    """The fields of an object that is written in C."""
    start = object.__basicsize__
    return memoryview((ctypes.c_char * (kind.__basicsize__ - start)).from_address(id(value) + start))


def global_generators(torch: Any) -> dict[str, tuple[Any, Callable[[], Any]]]:
    """Each with a stamp that changes when it does. Asking for the state itself would double a call's cost."""
    python, numpy = vars(random)["_inst"], np.random.mtrand._rand
    bits = numpy._bit_generator
    words = _memory(python, random.Random.__mro__[1])
    cached, twister = _memory(numpy, type(numpy)), _memory(bits, type(bits))
    found = {
        "generator of random": (python, lambda: (words.tobytes(), python.gauss_next)),
        "generator of numpy": (numpy, lambda: (cached.tobytes(), twister.tobytes())),
    }
    if torch:
        default = torch.default_generator
        return found | {"generator of torch": (default, lambda: default.get_state().numpy().tobytes())}
    return dict(found)


def remove_entropy() -> None:
    """Make even an unseeded `default_rng()` repeatable, so that grading twice gives one score."""
    vars(np.random.bit_generator)["randbits"] = _entropy.getrandbits
