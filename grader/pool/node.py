"""The side of a cluster run that lives on each Dask worker.

A judge needs signals, and so a main thread: each Dask thread keeps one warm in a process of its own.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import msgspec

from grader.course import markers
from grader.course.assignment import MANIFEST, Assignment, course_folders
from grader.errors import InputError
from grader.judge.dependencies import versions
from grader.judge.settings import Job, Settings, course_secrets
from grader.pool.local import JUDGE_MEMORY_MB, has_broken_its_judge, open_judge
from grader.result import Result
from grader.sandbox import folders
from grader.sandbox.launch import can_fork
from grader.submission.model import Submission

IDLE_SECONDS = 120  # then a judge whose client was killed ends, and deletes the solution


class Shipment(msgspec.Struct):
    """All that a node needs in order to grade as the client would."""

    versions: dict[str, str]
    root: str  # the course's folder on the client
    folder: str  # the assignment's, within that
    files: dict[str, bytes]  # by their names within the course
    seed: str
    sandbox: bool | None
    carry: bool
    secrets: list[str]

    @classmethod
    def of(cls, assignment: Assignment, settings: Settings) -> "Shipment":
        root = assignment.root
        # The other assignments go by name alone, which is all that the layout holds of them.
        files = {
            path.relative_to(root).as_posix() + f"/{MANIFEST}": b"" for path in course_folders(root).values()
        }
        for path in *assignment.files(), *assignment.folder.glob(markers.RECORD):
            files[path.relative_to(root).as_posix()] = path.read_bytes()
        # A node may mount the client's disk, where these must be out of reach too.
        secrets = [*settings.secrets, *course_secrets(root) * assignment.is_authored]
        return cls(
            versions=versions(assignment),
            root=str(root),
            folder=assignment.folder.relative_to(root).as_posix(),
            files=files,
            seed=settings.seed,
            sandbox=settings.sandbox,
            carry=settings.carry,
            secrets=list(map(str, secrets)),
        )

    def unpack(self, root: Path) -> tuple[Assignment, Settings]:
        for name, content in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        assignment = Assignment.load(root / self.folder)
        found = versions(assignment)
        if differing := [name for name in self.versions if found.get(name) != self.versions[name]]:
            there, here = (
                ", ".join(f"{n} {side.get(n)}" for n in differing) for side in (found, self.versions)
            )
            raise InputError(
                f"It has {there}, and this machine has {here}. Grades may differ: install the same."
            )
        return assignment, Settings(self.seed, self.sandbox, self.carry, (root, *map(Path, self.secrets)))


class Reply(msgspec.Struct):
    """With neither, the judge died."""

    result: Result | None = None
    problem: str = ""  # why this node can grade nothing


class JudgeProcess:
    def __init__(self, shipment: bytes, scratch: str) -> None:
        self._root = os.path.realpath(
            tempfile.mkdtemp(prefix="course-", dir=scratch)
        )  # closed to other users
        self._pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno()), self._root],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # it outlives a Dask worker that is killed, in order to clean up
            )
        with suppress(ConnectionError):  # grade() reports it
            self._pipe.send_bytes(shipment)

    def grade(self, submission: bytes) -> Reply:
        try:
            self._pipe.send_bytes(submission)
            return msgspec.msgpack.decode(self._pipe.recv_bytes(), type=Reply)
        except (EOFError, ConnectionError):
            return Reply()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        folders.remove(self._root)


_judges: dict[tuple[str, int], JudgeProcess] = {}  # by run and thread
_ended: set[str] = set()
_lock = threading.Lock()


def grade(run: str, shipment: bytes, submission: bytes) -> bytes:
    """The Dask task. A judge that dies is given a second try, since it may merely have been idle."""
    from distributed import get_worker

    key, reply = (run, threading.get_ident()), Reply()
    for _ in range(2):
        with _lock:
            if run in _ended:
                break
            if key not in _judges:
                _judges[key] = JudgeProcess(shipment, get_worker().local_directory)
            judge = _judges[key]
        reply = judge.grade(submission)
        if not reply.result or has_broken_its_judge(reply.result):
            with _lock:
                _judges.pop(key, judge).close()
        if reply.result or reply.problem:
            break
    return msgspec.msgpack.encode(reply)


def end(run: str) -> None:
    with _lock:
        _ended.add(run)
        for key, judge in list(_judges.items()):
            if key[0] == run or judge.process.poll() is not None:
                _judges.pop(key).close()


def _serve(pipe: Connection, root: Path) -> None:
    shipment = msgspec.msgpack.decode(pipe.recv_bytes(), type=Shipment)
    waiting = pipe.recv_bytes()  # before any problem is reported, so that the report can be read
    try:
        with open_judge(*shipment.unpack(root)) as judge:
            if can_fork():
                from grader.sandbox.confine import limit_memory

                limit_memory(JUDGE_MEMORY_MB)
            while waiting:
                result = judge.grade(Job(msgspec.msgpack.decode(waiting, type=Submission)))
                pipe.send_bytes(msgspec.msgpack.encode(Reply(result)))
                waiting = pipe.recv_bytes() if pipe.poll(IDLE_SECONDS) else b""
    except InputError as error:
        problem = str(error).replace(str(root / shipment.folder), f"{shipment.root}/{shipment.folder}")
        pipe.send_bytes(msgspec.msgpack.encode(Reply(problem=f"On {socket.gethostname()}: {problem}")))


if __name__ == "__main__":
    try:
        with suppress(EOFError, ConnectionError):
            _serve(Connection(int(sys.argv[1])), Path(sys.argv[2]))
    finally:
        folders.remove(sys.argv[2])
