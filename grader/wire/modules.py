"""torch's modules on the wire. The twin is a shell: it has the parameters, buffers and children of the
original, and asks the original for everything else.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from torch import Tensor, nn

from grader.wire.handles import METHODS, SPECIAL, Remote, special_names
from grader.wire.judge_objects import OF_MODULES, layer_settings
from grader.wire.kinds import Container, Data, Parts, Peer, require

LAYERS = {name: cls for name, cls in vars(nn).items() if isinstance(cls, type) and issubclass(cls, nn.Module)}
SLOTS = ("_parameters", "_buffers", "_modules")
# These depend on more than a shell holds, so in the judge they run on the original.
RUN_BY_ORIGINAL = {"state_dict", "load_state_dict", "to", "double", "float", "half", "reset_parameters"}
RUN_BY_ORIGINAL |= {name for name in vars(nn.Module) if name.startswith("register_") and "hook" in name}


class Shell:
    """One with no link is a module of this side's own: slicing an nn.Sequential makes one of its class."""

    _wire: Any = None

    def __getattr__(self: Any, name: str) -> Any:
        try:
            return nn.Module.__getattr__(self, name)
        except AttributeError:
            if self._wire is None or name.startswith("_") and not self._wire.is_judge:
                raise
        return Remote.__getattr__(self, name)

    def __setattr__(self: Any, name: str, value: Any) -> None:
        is_member = isinstance(value, nn.Parameter | nn.Module) or any(
            name in vars(self).get(s, ()) for s in SLOTS
        )
        if self._wire is None or is_member or name in vars(self):
            nn.Module.__setattr__(self, name, value)
        else:
            self._wire.ask("setattr", self, name, value)

    def __deepcopy__(self: Any, memo: Any) -> Any:
        if self._wire is None:
            raise TypeError("copy the whole module, then take the slice")
        return self._wire.ask("deepcopy", self)

    def __reduce_ex__(self: Any, protocol: Any) -> Any:
        return Remote.__reduce_ex__(self, protocol) if self._wire else object.__reduce_ex__(self, protocol)


class _LikeLayer(type):
    """So that `type(shell) == nn.Linear`."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.__bases__[-1]

    def __hash__(cls) -> int:
        return hash(cls.__bases__[-1])


def _forwarded(layer: type, name: str) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._wire is None:
            return getattr(layer, name)(self, *args, **kwargs)
        if name in SPECIAL:
            return METHODS[name](self, *args, **kwargs)
        return self._wire.ask("getattr", self, name)(*args, **kwargs)

    return method


@lru_cache(1024)
def _shell_class(name: str, layer_name: str, overridden: tuple[str, ...], is_judge: bool) -> type[nn.Module]:
    layer = LAYERS[layer_name]
    names = {"__call__", *overridden, *OF_MODULES, *(RUN_BY_ORIGINAL | {"__repr__"} if is_judge else ())}
    names = {n for n in names if n in SPECIAL or not n.startswith("__") and callable(getattr(layer, n, None))}
    body: dict[str, Any] = {key: _forwarded(layer, key) for key in names}
    body |= {"__hash__": object.__hash__, "_description": [name, layer_name, overridden]}
    return (_LikeLayer if name == layer_name and not overridden else type)(name, (Shell, layer), body)


@lru_cache(1024)
def _describe_class(cls: type) -> Data:
    """Its name, the nearest of torch's own layers, and the methods that it has in place of that one's."""
    if issubclass(cls, Shell):
        return cls._description  # type: ignore[attr-defined]
    layer = next(base for base in cls.__mro__ if LAYERS.get(base.__name__) is base)
    own = {name for base in cls.__mro__ if base not in layer.__mro__ for name in vars(base)}
    overridden = {name for name in own if not name.startswith("__") and hasattr(layer, name)}
    return [cls.__name__, layer.__name__, sorted(overridden | set(special_names(cls, layer)[0]))]


class Modules(Container):
    name, types = "torch.Module", (nn.Module,)

    def read(self, value: Any) -> tuple[Data, Parts]:
        own, parts = vars(value), []
        cls: Any = type(value)
        settings = own.get("_settings_of_original") or layer_settings(value, own)
        data = [_describe_class(cls), bool(own.get("training", True)), settings]
        for slot in SLOTS:
            data.append([*(members := own.get(slot, {}))])
            parts += members.values()
        return data, parts

    def empty(self, data: Data, link: Peer) -> Any:
        name, layer, overridden = data[0]
        shell = object.__new__(_shell_class(name[:100], layer, tuple(overridden), link.is_judge))
        nn.Module.__init__(shell)
        vars(shell).update(_wire=link)
        return shell

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        if isinstance(value, Shell) and value._wire:  # a lazy layer changes its class when it is first used
            name, layer, overridden = data[0]
            cls = _shell_class(name[:100], layer, tuple(overridden), value._wire.is_judge)
            object.__setattr__(value, "__class__", cls)
            vars(value)["_settings_of_original"] = data[2]  # only so that both sides describe it alike
        vars(value).update(layer_settings(value, data[2]), training=bool(data[1]))
        remaining = iter(parts)
        for slot, names, cls in zip(SLOTS, data[3:], (Tensor, Tensor, nn.Module), strict=True):
            members = {name: next(remaining) for name in names}
            require(
                all(isinstance(name, str) and isinstance(part, cls | None) for name, part in members.items())
            )
            if list(held := vars(value)[slot]) != names:  # clearing it would break a loop over it
                held.clear()
            held.update(members)

    def weakly(self, value: Any) -> None:
        return None  # a new shell would not have the same parameters as a graph or an optimiser has


KINDS = [Modules()]
