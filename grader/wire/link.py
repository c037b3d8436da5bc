"""One test's conversation. Either side may ask before it answers, so calls nest as in one process."""

import copy
import operator
import threading
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from grader.wire.channel import frame
from grader.wire.codec import Codec, Types
from grader.wire.handles import Frames, RemoteError, remote_error
from grader.wire.inexact import Inexact
from grader.wire.judge_objects import public_attribute
from grader.wire.lines import count_executed_lines

Operations = Mapping[str, Callable[..., Any]]

ON_HANDLES: dict[str, Callable[..., Any]] = {
    "call": lambda function, args, kwargs: function(*args, **dict(kwargs)),
    "iter": iter,
    "next": next,
    "len": len,
    "getitem": operator.getitem,
    "copy": copy.deepcopy,
    "getattr": public_attribute,
}
IN_WORKER: Operations = ON_HANDLES | {
    "getattr": getattr,
    "setattr": setattr,
    "count_lines": count_executed_lines,
}


def clean(text: Any) -> str:
    """A lone surrogate could be neither stored nor printed."""
    return str(text).encode(errors="replace").decode()


class Link:
    """Subclasses say how a message travels, and what becomes of an exception."""

    is_judge: bool

    def __init__(self, types: Types, operations: Operations) -> None:
        self.operations = operations
        self.codec = Codec(types, self.is_judge, self.ask)
        self.is_open = True
        self.refusal: Inexact | None = None
        self._torch = types.torch
        self._raised: list[BaseException] = []
        self._turn = threading.RLock()

    def ask(self, operation: str, *args: Any) -> Any:
        if not self.is_open:
            raise RuntimeError("this object belongs to a test that has ended")
        with self._turn:
            self.send(operation, args)
            while True:
                operation, with_grad, values = self.receive()
                if operation == "return":
                    return values[0]
                if operation == "raise":
                    raise self._exception(*values)
                self.answer(operation, with_grad, values)

    def refuse(self, reason: str) -> NoReturn:
        """The reason is kept, so that no `except` in a test can hide it."""
        self.refusal = self.refusal or Inexact(reason)
        raise self.refusal

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        raise NotImplementedError

    def receive(self) -> tuple[str, bool, list[Any]]:
        raise NotImplementedError

    def write(self, operation: str, values: tuple[Any, ...]) -> bytes:
        with_grad = bool(self._torch and self._torch.is_grad_enabled())
        return frame([operation, with_grad, *self.codec.pack(values)])

    def read(self, message: list[Any]) -> tuple[str, bool, list[Any]]:
        return message[0], bool(message[1]), self.codec.unpack(*message[2:])

    def answer(self, operation: str, with_grad: bool, args: list[Any]) -> None:
        try:
            if self._torch and with_grad != self._torch.is_grad_enabled():
                with self._torch.set_grad_enabled(with_grad):
                    result = self._perform(operation, args)
            else:
                result = self._perform(operation, args)
        except BaseException as error:
            if self.is_judge and not isinstance(error, Exception):
                raise
            self.send("raise", self._describe(error))
        else:
            # Twins that only the arguments held can now be forgotten.
            args.clear()
            self.send("return", (result,))

    def _perform(self, operation: str, args: list[Any]) -> Any:
        if operation in self.operations:
            return self.operations[operation](*args)
        if operation == "backward" and self.codec.graphs:
            return self.codec.graphs.backward(*args)
        if not self.is_judge:
            return IN_WORKER[operation](*args)
        if operation not in ON_HANDLES or id(args[0]) not in self.codec.exposed:
            raise TypeError("the test's objects cannot be used in that way")
        return ON_HANDLES[operation](*args)

    def frames(self, error: BaseException) -> Frames:
        return ()

    def _describe(self, error: BaseException) -> tuple[Any, ...]:
        base = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
        try:
            # A failed check's message may hold the expected value.
            text = "" if self.is_judge and isinstance(error, AssertionError) else str(error)[:2000]
        except Exception:
            text = ""
        # If it began on the other side, that side raises its original again.
        came_from = error.number if isinstance(error, RemoteError) and error.link is self else -1
        name = error.type_name if isinstance(error, RemoteError) else type(error).__name__
        self._raised.append(error.with_traceback(None) if self.is_judge else error)
        return base, name, text, self.frames(error), len(self._raised) - 1, came_from

    def _exception(
        self, base: str, name: str, text: str, frames: Any, number: int, came_from: int
    ) -> BaseException:
        frames = tuple((clean(origin), int(line), clean(definition)) for origin, line, definition in frames)
        if came_from >= 0:
            error = self._raised[came_from]
        else:
            error = remote_error(str(base), clean(name)[:100], clean(text)[:2000], self, int(number))
        vars(error)["frames"] = frames
        return error
