"""Random generators on the wire. Both sides also keep the global ones in step."""

import random
import sys
import threading
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.wire.inexact import Inexact
from grader.wire.kinds import Container, Data, Parts, Peer, require

_entropy, _python_seed = random.Random(), random.Random.seed

# These can be weakly referenced, as NumPy's own cannot.
RandomState = type("RandomState", (np.random.RandomState,), {})
Generator = type("Generator", (np.random.Generator,), {})


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    seed_unseeded(seed + 1)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed % 2**63)


def seed_unseeded(seed: int) -> None:
    """Make even `default_rng()` and `Random()` repeatable, so that grading twice gives one score."""
    _entropy.seed(seed)
    vars(np.random.bit_generator)["randbits"] = _entropy.getrandbits
    random.Random.seed = _seed_repeatably  # type: ignore[method-assign]


def _seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
    _python_seed(self, _entropy.getrandbits(128) if a is None else a, version)


class PythonGenerators(Container):
    name, types = "Random", (random.Random,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        _, words, gauss = value.getstate()
        return [array("I", words).tobytes(), gauss], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.setstate((3, tuple(array("I", data[0])), data[1] and float(data[1])))


class LegacyGenerators(Container):
    name, types = "RandomState", (RandomState, np.random.RandomState)

    def read(self, value: Any) -> tuple[Data, Parts]:
        state = _state(value.get_state(legacy=False), "MT19937")
        return [
            state["state"]["key"].tobytes(),
            state["state"]["pos"],
            state["has_gauss"],
            state["gauss"],
        ], ()

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        require(0 <= data[1] <= 624)  # NumPy would read memory from any position
        value.set_state(("MT19937", np.frombuffer(data[0], np.uint32), *data[1:]))


class Generators(Container):
    name, types = "Generator", (Generator, np.random.Generator)

    def read(self, value: Any) -> tuple[Data, Parts]:
        state = _state(value.bit_generator.state, "PCG64")
        words = state["state"]
        return [hex(words["state"]), hex(words["inc"]), state["has_uint32"], state["uinteger"]], ()

    def empty(self, data: Data, link: Peer) -> Any:
        return Generator(np.random.PCG64(int(data[0], 16)))

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        words = {"state": int(data[0], 16), "inc": int(data[1], 16) | 1}
        spare = {"has_uint32": data[2], "uinteger": data[3]}
        value.bit_generator.state = {"bit_generator": "PCG64", "state": words, **spare}


def _state(state: dict[str, Any], usual: str) -> dict[str, Any]:
    if state["bit_generator"] != usual:
        raise Inexact(f"a generator that uses {state['bit_generator']} cannot cross")
    return state


KINDS = [PythonGenerators(), LegacyGenerators(), Generators()]


class MT19937(np.random.MT19937):
    """NumPy's global generator, counting its uses: to ask for its state would double the cost of a call.

    Every draw takes the lock, and it is its own lock.
    """

    uses = 0
    _mutex = threading.RLock()

    @property
    def lock(self) -> Any:  # type: ignore[override]
        return self

    def acquire(self, *args: Any) -> bool:
        self.uses += 1
        return self._mutex.acquire(*args)

    def release(self, *args: Any) -> None:
        self._mutex.release()

    __enter__, __exit__ = acquire, release

    def _legacy_seeding(self, seed: Any) -> None:
        self.uses += 1
        super()._legacy_seeding(seed)

    @property
    def state(self) -> Any:
        return super().state

    @state.setter
    def state(self, value: Any) -> None:
        self.uses += 1
        vars(np.random.MT19937)["state"].__set__(self, value)


def global_generators() -> dict[str, tuple[Any, Callable[[], Any]]]:
    """By the name of its kind: each one, and a stamp that changes when it does."""
    if type(np.random.mtrand.get_bit_generator()) is np.random.MT19937:
        state = np.random.get_state()
        np.random.mtrand.set_bit_generator(MT19937(0))
        np.random.set_state(state)

    def numpy_stamp() -> Any:
        bits = np.random.mtrand.get_bit_generator()
        return (bits, bits.uses) if type(bits) is MT19937 else KINDS[1].read(np.random.mtrand._rand)

    return {
        "Random": (vars(random)["_inst"], random.getstate),
        "RandomState": (np.random.mtrand._rand, numpy_stamp),
    }
