"""All that a grade rests on, other than the work and the seed. When any of it changes, so may the grade."""

import hashlib
import os
import platform
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.course.assignment import MANIFEST, Assignment
from grader.course.roles import UNGRADED, walk
from grader.judge.settings import preloaded

PACKAGE = Path(__file__).parents[1]


def file_digest(root: Path, name: str) -> str:
    """Of a file's content, or a folder's list of names. Empty if it cannot be read."""
    digest, path = hashlib.sha256(), root / name
    try:
        if path.is_dir():
            digest.update(ascii(sorted(set(os.listdir(path)) - {"__pycache__"})).encode())
        else:
            with path.open("rb") as stream:
                while chunk := stream.read(2**20):
                    digest.update(chunk)
    except OSError:
        return ""
    return digest.hexdigest()


def _digest(root: Path, names: Iterable[str]) -> str:
    return hashlib.sha256(ascii([(name, file_digest(root, name)) for name in names]).encode()).hexdigest()


def course_files(assignment: Assignment) -> list[str]:
    """The assignment's files and those that assignments share beside it, by their paths in the course."""
    beside = assignment.folder.parent
    others = {path.parent.name for path in beside.glob(f"*/{MANIFEST}")} - {assignment.name}
    shared = walk(beside, skip={assignment.name, *others}) if assignment.is_authored else ()
    names = [*(f"{assignment.name}/{name}" for name in walk(assignment.folder)), *shared]
    return [f"{beside.name}/{name}" for name in names]


def course_digest(assignment: Assignment) -> str:
    """Less the handout and run.py. If a test does read one of those, it is seen to."""
    own = f"{assignment.folder.parent.name}/{assignment.name}/"
    names = (name for name in course_files(assignment) if name.removeprefix(own) not in UNGRADED)
    return _digest(assignment.root, names)


def library_folders() -> list[Path]:
    folders = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return [Path(folder) for folder in dict.fromkeys(folders) if os.path.isdir(folder)]


def libraries_digest() -> str:
    """An installed library's RECORD holds a hash of each of its files."""
    patterns = "*.dist-info/RECORD", "*.py"
    digests = [
        _digest(
            folder, [".", *sorted(str(p.relative_to(folder)) for kind in patterns for p in folder.glob(kind))]
        )
        for folder in library_folders()
    ]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def versions(assignment: Assignment) -> dict[str, str]:
    """What staff are told about when two machines differ."""
    from importlib.metadata import PackageNotFoundError, version

    found = {"python": platform.python_version()}
    for name in ("backgrade", "pytest", "numpy", *preloaded(assignment)):
        try:
            found[name] = version(name.partition(".")[0])
        except PackageNotFoundError:
            found[name] = "unknown"
    # An update from git changes the code and keeps the version.
    code = _digest(PACKAGE, (name for name in walk(PACKAGE) if name.endswith(".py")))
    return found | {"backgrade": f"{found['backgrade']}+{code[:12]}"}
