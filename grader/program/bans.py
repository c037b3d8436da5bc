"""Notice calls to banned shortcuts. They are wrapped before any student code loads, so no alias escapes."""

import functools
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any


def _places(name: str) -> Iterator[tuple[Any, str]]:
    """Each (owner, attribute) through which the banned thing is run."""
    target = pkgutil.resolve_name(name)
    if isinstance(target, ModuleType):
        modules = [
            module for key, module in sys.modules.items() if f"{key}.".startswith(f"{target.__name__}.")
        ]
        for module in modules:
            for key, member in list(vars(module).items()):
                is_own = f"{getattr(member, '__module__', '')}.".startswith(f"{target.__name__}.")
                is_offered = module is target and key in getattr(target, "__all__", ())
                if callable(member) and not key.startswith("_") and (is_own or is_offered):
                    yield from _entries(module, key)
    else:
        owner, _, key = name.rpartition(".")
        yield from _entries(pkgutil.resolve_name(owner), key)


def _entries(owner: Any, key: str) -> Iterator[tuple[Any, str]]:
    member = getattr(owner, key)
    if isinstance(member, type):
        yield from ((member, method) for method in ("__init__", "forward") if hasattr(member, method))
        return
    home = sys.modules.get(getattr(member, "__module__", None) or "")
    if home is not owner and getattr(home, key, None) is member:
        yield home, key
    yield owner, key


def install(names: Iterable[str], on_call: Callable[[str], None]) -> None:
    def watched(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            on_call(name)
            return original(*args, **kwargs)

        return wrapper

    for name in names:
        try:
            places = set(_places(name))
        except (ImportError, AttributeError, ValueError):
            raise LookupError(f"the banned name {name!r} does not exist") from None
        for owner, key in places:
            try:
                setattr(owner, key, watched(name, getattr(owner, key)))
            except TypeError:
                if not isinstance(pkgutil.resolve_name(name), ModuleType):
                    raise LookupError(f"{name!r} is built in and cannot be banned") from None
