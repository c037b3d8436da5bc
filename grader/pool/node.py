"""The side of a cluster run that lives on each Dask worker. Each of its threads keeps a pool of one judge."""

import socket
import tempfile
import threading
from pathlib import Path

import msgspec

from grader.course import markers
from grader.course.assignment import MANIFEST, Assignment, course_folders
from grader.errors import InputError
from grader.judge.dependencies import course_files, versions
from grader.judge.settings import Finished, Job, Settings, course_secrets
from grader.pool.local import Opening, Pool, PoolDied
from grader.sandbox import folders
from grader.submission.model import Submission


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
        for path in (
            *(root / name for name in course_files(assignment)),
            *assignment.folder.glob(markers.RECORD),
        ):
            files[path.relative_to(root).as_posix()] = path.read_bytes()
        # A node may mount the client's disk, where these must be out of reach too.
        secrets = [*settings.secrets, *(course_secrets(root) if assignment.is_authored else ())]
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

    finished: Finished | None = None
    problem: str = ""  # why this node can grade nothing


def _open_pool(shipment: Shipment, scratch: str) -> tuple[Pool, Path]:
    root = Path(tempfile.mkdtemp(prefix="course-", dir=scratch)).resolve()  # closed to other users
    try:
        assignment, settings = shipment.unpack(root)
        return Pool(Opening(assignment.folder, settings, processes=1, temporary_course=True)), root
    except BaseException:
        folders.remove(str(root))
        raise


_pools: dict[tuple[str, int], tuple[Pool, Path]] = {}  # by run and thread, each with its copy of the course
_ended: set[str] = set()
_lock = threading.Lock()


def _close(key: tuple[str, int]) -> None:
    if key in _pools:
        pool, root = _pools.pop(key)
        pool.close()
        folders.remove(str(root))


def _grade(key: tuple[str, int], packed: bytes, job: Job) -> Reply:
    from distributed import get_worker

    root = None
    try:
        with _lock:
            if key[0] in _ended:
                return Reply()
            if key not in _pools:
                _pools[key] = _open_pool(
                    msgspec.msgpack.decode(packed, type=Shipment), get_worker().local_directory
                )
            pool, root = _pools[key]
        (finished,) = pool.grade_all([job])
        return Reply(finished)
    except (PoolDied, ValueError):  # the second, if the run has ended meanwhile
        reply = Reply()
    except InputError as error:
        on_client = msgspec.msgpack.decode(packed, type=Shipment).root
        problem = str(error).replace(str(root), on_client) if root else str(error)
        reply = Reply(problem=f"On {socket.gethostname()}: {problem}")
    with _lock:
        _close(key)
    return reply


def grade(run: str, shipment: bytes, submission: bytes) -> bytes:
    """The Dask task. A pool that has ended is given a second try, since it may merely have been idle."""
    key, job = (run, threading.get_ident()), Job(msgspec.msgpack.decode(submission, type=Submission))
    reply = _grade(key, shipment, job)
    return msgspec.msgpack.encode(reply if reply.finished or reply.problem else _grade(key, shipment, job))


def end(run: str) -> None:
    with _lock:
        _ended.add(run)
        for key, (pool, _) in list(_pools.items()):
            if key[0] == run or pool.host.has_ended:
                _close(key)
