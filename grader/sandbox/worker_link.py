"""The worker's end of the link, for the length of one sealed test."""

from typing import TYPE_CHECKING, Any

import numpy as np

from grader.wire.handles import Frames
from grader.wire.link import Link, Operations

if TYPE_CHECKING:
    from grader.worker.serve import Worker


class WorkerLink(Link):
    """Made when a test first calls, and after this side's generators have been seeded."""

    is_judge = False

    def __init__(self, worker: "Worker", operations: Operations, definitions: dict[str, Any]) -> None:
        """`definitions` are the graded functions and classes, which the judge knows by name."""
        super().__init__(worker.types, operations)
        self.worker = worker
        self.codec.objects.update(definitions)
        # Undo what an earlier test, or a stray top-level line, may have left switched on.
        np.seterr(all="ignore")
        if torch := worker.types.torch:
            torch.set_default_dtype(torch.float32)

    def send(self, operation: str, values: tuple[Any, ...]) -> None:
        try:
            self.worker.flush()
            self.worker.channel.send_frames(self.write(operation, values))
        except Exception as error:
            self.worker.give_up(error)

    def receive(self) -> tuple[str, bool, list[Any]]:
        return self.read(self.worker.channel.receive())

    def read(self, message: list[Any]) -> tuple[str, bool, list[Any]]:
        try:
            return super().read(message)
        except Exception as error:
            self.worker.give_up(error)

    def frames(self, error: BaseException) -> Frames:
        return self.worker.loader.frames(error)
