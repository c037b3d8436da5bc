"""One test's conversation. Either side may ask before it answers, so calls nest as in one process.

A message is [the operation, *what the codec packs]. Its values begin with the settings that have changed
and with the sender's news, which only a worker has.
"""

import copy
import threading
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from grader.wire import judge_objects
from grader.wire.channel import frames
from grader.wire.classes import clean
from grader.wire.codec import Codec
from grader.wire.handles import SPECIAL, Frames, ancestry
from grader.wire.inexact import Inexact
from grader.wire.kinds import require
from grader.wire.lines import count_executed_lines
from grader.wire.origins import is_authored
from grader.wire.registry import Types
from grader.wire.settings import Settings

Operations = Mapping[str, Callable[..., Any]]


def _special(value: Any, name: str, args: Any, kwargs: Any) -> Any:
    """Python looks a special method up on the type alone."""
    require(name in SPECIAL)
    method = next(vars(cls)[name] for cls in type(value).__mro__ if name in vars(cls))
    bound = method.__get__(value, type(value)) if hasattr(type(method), "__get__") else method
    return bound(*args, **dict(kwargs))


def _special_in_judge(value: Any, name: str, args: Any, kwargs: Any) -> Any:
    if not is_authored(value):
        if name in ("__repr__", "__str__", "__format__"):  # that of a `partial` shows its arguments
            return f"<{type(value).__name__}>"
        if name in ("__setitem__", "__delitem__"):
            raise Inexact(f"the code changes the test's {type(value).__name__}")
    return _special(value, name, args, kwargs)


ON_HANDLES: dict[str, Callable[..., Any]] = {
    "call": lambda function, args, kwargs: function(*args, **dict(kwargs)),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "isinstance": isinstance,
    "issubclass": issubclass,
}
IN_JUDGE: Operations = ON_HANDLES | {"getattr": judge_objects.attribute, "special": _special_in_judge}
IN_WORKER: Operations = ON_HANDLES | {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "bases": lambda cls: tuple((base, ancestry(base)) for base in cls.__bases__),
    "special": _special,
    "count_lines": count_executed_lines,
}


class Link:
    """Subclasses say how a message travels."""

    is_judge: bool

    def __init__(self, types: Types, operations: Operations) -> None:
        self.operations = operations
        self.codec = Codec(types, self)
        self.settings = Settings(self.is_judge)
        self.is_open = True
        self.refusal: Inexact | None = None
        self._is_coding = False
        self._turn = threading.RLock()

    @property
    def can_ask(self) -> bool:
        return self.is_open and not self._is_coding and not self.refusal

    def is_value_type(self, cls: type) -> bool:
        return self.codec.types.value_base(cls) not in (None, self.codec.types.module)

    def ask(self, operation: str, *args: Any) -> Any:
        if not self.is_open:
            if self.is_judge:
                raise Inexact("an object of the student's is kept from an earlier test")
            raise RuntimeError("this object belongs to a test that has ended")
        with self._turn:
            if self.refusal:
                raise self.refusal
            if self._is_coding:
                self.refuse("an object of the other side is needed to make a value cross")
            self.send(operation, args)
            while True:
                operation, values = self.receive()
                if operation == "return":
                    return values[0]
                if operation == "raise":
                    raise self._exception(*values)
                self.answer(operation, values)

    def refuse(self, reason: str) -> NoReturn:
        """The reason is kept, so that no `except` in a test can hide it."""
        self.refusal = self.refusal or Inexact(clean(reason)[:300])
        raise self.refusal

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        raise NotImplementedError

    def receive(self) -> tuple[str, list[Any]]:
        raise NotImplementedError

    def news(self) -> tuple[Any, ...]:
        return ()

    def hear(self, *news: Any) -> None:
        pass

    def frames(self, error: BaseException) -> Frames:
        return ()

    def write(self, operation: str, values: tuple[Any, ...]) -> list[Any]:
        self._is_coding = True
        try:
            return frames(
                [operation, *self.codec.pack((self.settings.changes() or None, self.news() or None, *values))]
            )
        except Inexact as error:
            self.refuse(str(error))
        finally:
            self._is_coding = False

    def read(self, message: list[Any]) -> tuple[str, list[Any]]:
        self._is_coding = True
        try:
            settings, news, *values = self.codec.unpack(*message[1:])
            self.settings.apply(settings or ())
            if news:
                self.hear(*news)
            return str(message[0]), values
        except Inexact as error:
            self.refuse(str(error))
        finally:
            self._is_coding = False

    def answer(self, operation: str, args: list[Any]) -> None:
        try:
            result = self._perform(operation, args)
        except Inexact as error:
            self.refuse(str(error))
        except BaseException as error:
            if self.is_judge and not isinstance(error, Exception) and "is_remote" not in vars(error):
                raise
            self.send("raise", (error, self.frames(error)))
        else:
            args.clear()  # twins that only the arguments held can now be forgotten
            self.send("return", (result,))

    def _perform(self, operation: str, args: list[Any]) -> Any:
        if operation in self.operations:
            return self.operations[operation](*args)
        if operation == "backward":
            return self.codec.graphs.backward(*args)
        if not self.is_judge:
            return IN_WORKER[operation](*args)
        target = args[-1] if operation in ("isinstance", "issubclass") else args[0]
        if operation not in IN_JUDGE or id(target) not in self.codec.exposed:
            raise Inexact(f"the code uses `{operation}` on the test's {type(target).__name__}")
        return IN_JUDGE[operation](*args)

    def _exception(self, error: BaseException, frames: Any) -> BaseException:
        """If it began on this side, it is the original again."""
        vars(error)["frames"] = tuple(
            (clean(origin), int(line), clean(name)) for origin, line, name in frames
        )
        return error
