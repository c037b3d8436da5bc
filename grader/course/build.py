"""Generate the students' copy of an assignment, and never overwrite their work."""

import hashlib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.course import markers, mistakes, notebook
from grader.course.assignment import MANIFEST, Assignment
from grader.errors import InputError

# What compilers, editors and merges leave beside a solution. Markers make no stub of these.
COPIES = (".pyc", "~", ".bak", ".orig")


def is_secret(name: str) -> bool:
    """Of tests/, only public/ and the files directly in it are for students."""
    is_hidden_test = name.startswith("tests/") and not name.startswith("tests/public/")
    return name == mistakes.FILE or is_hidden_test and (name.count("/") > 1 or _is_test(name))


def _is_test(name: str) -> bool:
    return name.startswith("tests/test_") or name.endswith("_test.py")


def student_files(assignment: Assignment, hidden_points: dict[str, float], url: str = "") -> dict[str, bytes]:
    """Each file's content, by its name within the students' folder."""
    for name, file in markers.unmarked(assignment).items():
        problem = f"`{name}` has no {markers.OPEN!r} region, so students would get the answer"
        raise InputError(f"{assignment.folder / file}: {problem}.")
    files = {}
    for path in assignment.files():
        name = path.relative_to(assignment.folder).as_posix()
        if not is_secret(name) and not name.endswith(COPIES):
            is_code = path.suffix == ".py"
            files[name] = assignment.handed_out(name).encode() if is_code else path.read_bytes()
    questions = [
        replace(q, hidden_points=hidden_points.get(q.id, 0), rubric=[]) for q in assignment.manifest.questions
    ]
    files[MANIFEST] = msgspec.toml.encode(replace(assignment.manifest, questions=questions))
    if not any("/" in file for file in assignment.answer_files):  # one namespace cannot hold a package
        files[f"{assignment.name}.ipynb"] = notebook.notebook(assignment, url)
    return files


def _digest(name: str, content: bytes) -> str:
    content = notebook.work_in(content) if name.endswith(".ipynb") else content
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]  # git may convert line ends


def on_disk(path: Path) -> str | None:
    return _digest(path.name, path.read_bytes()) if path.is_file() else None


def worked_in(folder: Path, paths: list[Path]) -> list[Path]:
    """Those of the folder's files that are new, or no longer as they were generated."""
    digests = markers.generated_in(folder).digests
    return [path for path in paths if on_disk(path) != digests.get(path.relative_to(folder).as_posix())]


def _record(files: dict[str, bytes], stubs: dict[str, str]) -> bytes:
    generated = markers.Generated({name: _digest(name, files[name]) for name in sorted(files)}, stubs)
    return msgspec.json.format(msgspec.json.encode(generated)) + b"\n"


def _differing(folder: Path, files: dict[str, bytes]) -> list[str]:
    wanted = {name: _digest(name, content) for name, content in files.items()}
    names = sorted(wanted.keys() | markers.generated_in(folder).digests.keys())
    return [name for name in names if on_disk(folder / name) != wanted.get(name)]


def outdated(assignment: Assignment, files: dict[str, bytes]) -> list[str]:
    """The names under assignments/ that a build would change, or that someone has changed."""
    record = _record(files, markers.stubs(assignment))
    return _differing(assignment.student_folder, files | {markers.RECORD: record})


def write(folder: Path, files: dict[str, bytes], stubs: dict[str, str]) -> tuple[list[str], list[str]]:
    """Returns the names that were written or removed, and those kept because someone has worked in them."""
    before = markers.generated_in(folder).digests
    written, kept = [], []
    try:
        for name in _differing(folder, files):
            path = folder / name
            if on_disk(path) not in (None, before.get(name)):
                kept.append(name)
            elif name in files:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files[name])
                written.append(name)
            else:
                path.unlink()
                written.append(name)
        (folder / markers.RECORD).write_bytes(_record(files, stubs))
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return written, kept
