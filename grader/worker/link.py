"""The worker's end of the link, for the length of one sealed test."""

import os
import sys
import warnings
from typing import TYPE_CHECKING, Any, NoReturn

from grader.wire.classes import clean
from grader.wire.handles import Frames
from grader.wire.link import Link, Operations
from grader.wire.settings import ShownWarnings

if TYPE_CHECKING:
    from grader.worker.serve import Worker


class WorkerLink(Link):
    """Made when a test first calls, and after this side's generators have been seeded."""

    is_judge = False

    def __init__(self, worker: "Worker", operations: Operations, definitions: dict[str, Any]) -> None:
        """`definitions` are the graded functions and classes, which the judge knows by name."""
        # Undo what a stray top-level line may have left switched on.
        if torch := worker.types.torch:
            torch.set_default_dtype(torch.float32)
            torch.set_grad_enabled(True)
        if _has_figures():
            sys.modules["matplotlib.pyplot"].close("all")
        super().__init__(worker.types, {**operations, "definition": definitions.__getitem__})
        self.worker = worker
        self._showwarning, self._shown = warnings.showwarning, ShownWarnings()
        warnings.showwarning = self._shown

    def answer(self, operation: str, args: list[Any]) -> None:
        if operation == "end":
            warnings.showwarning = self._showwarning
            self.settings.restore()
            self.is_open = False
        else:
            super().answer(operation, args)

    def refuse(self, reason: str) -> NoReturn:
        """It ends the worker, so that no `except` in the student's code can hide it."""
        self.worker.channel.send(["refused", clean(reason)])
        os._exit(1)

    def news(self) -> tuple[Any, ...]:
        news = self._shown.take(), _has_figures()
        return news if any(news) else ()

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        try:
            self.worker.flush()
            for frame in self.write(operation, values):
                self.worker.channel.send_frames(frame)
        except MemoryError as error:
            self.worker.give_up(error)
        except Exception as error:
            self.refuse(f"a value cannot be sent ({type(error).__name__}: {error})")

    def receive(self) -> tuple[str, list[Any]]:
        return self.read(self.worker.channel.receive())

    def read(self, message: list[Any]) -> tuple[str, list[Any]]:
        if message == ["end"]:
            return "end", []
        try:
            for bulk in (bulks := message.pop() if type(message[-1]) is tuple else ()):
                self.worker.channel.receive_bulk(bulk)
            found = super().read(message)
        except MemoryError as error:
            self.worker.give_up(error)
        except Exception as error:
            self.refuse(f"the test's values cannot be rebuilt ({type(error).__name__}: {error})")
        for bulk in bulks:
            bulk.memory = None
        message.clear()  # so that the call has the memory
        return found

    def frames(self, error: BaseException) -> Frames:
        return self.worker.loader.frames(error)


def _has_figures() -> bool:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return bool(hasattr(pyplot, "get_fignums") and pyplot.get_fignums())  # type: ignore[union-attr]
