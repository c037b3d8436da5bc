"""Stand-ins for objects and exceptions that stay on the other side of the wire."""

import builtins
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

Frames = tuple[tuple[str, int, str], ...]  # (origin, line, definition) in the student's code, outermost first


class Remote:
    """An object behind a handle. It equals only itself and `in` iterates, so no comparison can be rigged."""

    __slots__ = ("_request", "__name__", "__weakref__")
    _request: Callable[..., Any]

    def __init__(self, request: Callable[..., Any], name: str) -> None:
        object.__setattr__(self, "_request", request)
        object.__setattr__(self, "__name__", name)

    def _ask(self, operation: str, /, *args: Any) -> Any:
        return self._request(operation, self, *args)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._request("call", self, args, tuple(kwargs.items()))

    def __getattr__(self, name: str) -> Any:
        # NumPy and torch probe for names such as __array_interface__, which can point into memory.
        if name.startswith("_"):
            raise AttributeError(name)
        return self._ask("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._ask("setattr", name, value)

    def __iter__(self) -> Iterator[Any]:
        return self._ask("iter")

    def __next__(self) -> Any:
        return self._ask("next")

    def __len__(self) -> int:
        return self._ask("len")

    def __getitem__(self, key: Any) -> Any:
        return self._ask("getitem", key)

    def __deepcopy__(self, memo: Any) -> Any:
        return self._ask("copy")

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


class RemoteError(Exception):
    """Raised on the other side. It is also an instance of the built-in class that the original was."""

    def __init__(self, name: str, text: str, link: object, number: int) -> None:
        Exception.__init__(self, text)
        self.type_name, self.text, self.link, self.number = name, text, link, number

    def __str__(self) -> str:
        return self.text


@cache
def _error_class(base: type[Exception]) -> type[RemoteError]:
    return type(base.__name__, (RemoteError, base), {})


def remote_error(base_name: str, name: str, text: str, link: object, number: int) -> RemoteError:
    base = getattr(builtins, base_name, None)
    is_specific = isinstance(base, type) and issubclass(base, Exception) and base is not Exception
    kind = _error_class(base) if is_specific and "Group" not in base_name else RemoteError
    return kind(name, text, link, number)
