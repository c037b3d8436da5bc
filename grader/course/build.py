"""Generate the students' copy of an assignment, and never overwrite their work."""

import shutil
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from grader.course import markers, mistakes, notebook
from grader.course.assignment import MANIFEST, Assignment
from grader.course.blanking import for_students
from grader.course.contents import Files, digest, opened
from grader.course.roles import is_within, walk
from grader.errors import InputError
from grader.program.model import is_notebook


def student_files(assignment: Assignment, hidden_points: dict[str, float], url: str = "") -> Files:
    """By their names within the students' folder. A file is there only if its role says so."""
    files: Files = {}
    for name in assignment.with_role("answer", "given", "public test"):
        if (content := for_students(assignment, name, url)) is not None:
            files[name] = content
    for name, file in markers.unmarked(assignment).items():
        problem = f"`{name}` has no {markers.OPEN!r} region, so students would get the answer"
        raise InputError(f"{assignment.folder / file}: {problem}.")
    questions = [
        replace(
            question,
            hidden_points=hidden_points.get(question.id, 0),
            rubric=[],
            tests=[pattern for pattern in question.tests if _may_claim(pattern, files)],
        )
        for question in assignment.manifest.questions
    ]
    files[MANIFEST] = msgspec.toml.encode(
        replace(assignment.manifest, questions=questions, secret=[], before_each_cell="")
    )
    # One namespace cannot hold a package, and an author's own notebook needs no other.
    has_own = f"{assignment.name}.ipynb" in assignment.notebooks
    if assignment.manifest.notebook and not (
        has_own or any("/" in file or is_notebook(file) for file in assignment.answer_files)
    ):
        files[f"{assignment.name}.ipynb"] = notebook.notebook(assignment, url)
    return files


def _may_claim(pattern: str, files: Collection[str]) -> bool:
    """Whether a test in one of these files could match. Other patterns would only name hidden tests."""
    place, has_test, _ = pattern.rstrip("/").partition("::")
    if not has_test and "*" in place and not place.endswith(".py"):  # the star may reach into a test's name
        place = place.partition("*")[0] + "*"
    return any(fnmatchcase(name, place) or fnmatchcase(name, f"{place}/*") for name in files)


def left_out(assignment: Assignment, files: Files) -> list[str]:
    """What an author may have meant to hand out. A folder of which nothing is handed out is named once."""
    in_use = {folder for name in files for folder in PurePosixPath(name).parents}
    found = []
    for name in assignment.roles:
        if name not in files and not is_within(name, "tests/hidden", mistakes.FILE, *assignment.secret):
            folders = (
                f"{folder}/" for folder in reversed(PurePosixPath(name).parents) if folder not in in_use
            )
            found.append(next(folders, name))
    return list(dict.fromkeys(found))


def on_disk(path: Path) -> str | None:
    return digest(path.name, path) if path.is_file() else None


def files_in(folder: Path) -> dict[str, Path]:
    return {name: folder / name for name in walk(folder)} if folder.is_dir() else {}


def worked_in(folder: Path, paths: Collection[Path]) -> list[Path]:
    """Those of the folder's files that are new, or no longer as they were generated."""
    digests = markers.generated_in(folder).digests
    return [path for path in paths if on_disk(path) != digests.get(path.relative_to(folder).as_posix())]


def _digests(files: Files) -> dict[str, str]:
    return {name: digest(name, files[name]) for name in sorted(files)}


def _record(digests: dict[str, str], stubs: dict[str, str]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(markers.Generated(digests, stubs))) + b"\n"


def _differing(folder: Path, wanted: dict[str, str]) -> list[str]:
    names = sorted(wanted.keys() | markers.generated_in(folder).digests.keys())
    return [name for name in names if on_disk(folder / name) != wanted.get(name)]


def outdated(assignment: Assignment, files: Files) -> list[str]:
    """The names under assignments/ that a build would change, or that someone has changed."""
    record = _record(digests := _digests(files), markers.stubs(assignment))
    return _differing(assignment.student_folder, digests | _digests({markers.RECORD: record}))


def write(folder: Path, files: Files, stubs: dict[str, str]) -> tuple[list[str], list[str]]:
    """Returns the names that were written or removed, and those kept because someone has worked in them."""
    before = markers.generated_in(folder).digests
    written, kept = [], []
    try:
        for name in _differing(folder, digests := _digests(files)):
            path = folder / name
            if on_disk(path) not in (None, before.get(name)):
                kept.append(name)
            elif name in files:
                path.parent.mkdir(parents=True, exist_ok=True)
                with opened(files[name]) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
                written.append(name)
            else:
                path.unlink()
                written.append(name)
        (folder / markers.RECORD).write_bytes(_record(digests, stubs))
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    return written, kept
