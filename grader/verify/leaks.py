"""Look for answers and hidden tests in files that are meant for students. Roles are the first guard."""

import html
import io
import lzma
import re
import tarfile
import zipfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from grader.course import markers, mistakes
from grader.course.assignment import Assignment, read_text
from grader.course.blanking import for_students
from grader.course.contents import Content, opened
from grader.course.roles import is_within
from grader.errors import InputError
from grader.gradebook.answers import file_parts
from grader.limits import MB
from grader.submission.files import MAX_ZIP_DEPTH, UNREADABLE
from grader.submission.kinds import kind_of
from grader.submission.tars import DECOMPRESSORS

SHORTEST_TELLING_LINE = 20  # anyone might write a shorter one
COMMENT = re.compile(r"(?<=\S)  #.*")
AROUND_CODE = " \t\r`+>#"  # indentation, Markdown's and a patch's marks, and commenting out
TAG = re.compile(r"</?\w[^<>]*>")
CHUNK_LENGTH = 2 * MB

Answer = dict[str, str]  # the telling lines of one region, each with its place


def _bare_lines(text: str) -> Iterator[str]:
    return (line.strip(AROUND_CODE) for line in COMMENT.sub("", text).split("\n"))


def _is_telling(line: str, bare: str) -> bool:
    is_common = line.lstrip().startswith(("#", "import ", "from ", "for ", "with ", "if "))
    return len(bare) >= SHORTEST_TELLING_LINE and not is_common


def _answers(assignment: Assignment) -> list[Answer]:
    return [*_written_answers(assignment), *_coded_answers(assignment)]


def _written_answers(assignment: Assignment) -> Iterator[Answer]:
    """Model answers: whatever is taken out of a file that students get."""
    for name in assignment.with_role("answer", "given") if assignment.is_authored else ():
        if name.endswith(".py") and name in assignment.sources:
            continue
        with suppress(InputError):  # a slip in its markers stops its own build
            if isinstance(blank := for_students(assignment, name), bytes):
                shown = set(_bare_lines(_written_in(name, blank, assignment)))
                text = _written_in(name, (assignment.folder / name).read_bytes(), assignment)
                lines = zip(text.split("\n"), _bare_lines(text), strict=True)
                yield {bare: name for line, bare in lines if _is_telling(line, bare) and bare not in shown}


def _written_in(name: str, data: bytes, assignment: Assignment) -> str:
    """Less a notebook's outputs, and less code that is part of the solution."""
    kinds = ("markdown", "text") if name in assignment.sources else ("markdown", "text", "code")
    return "\n".join(part.text for part in file_parts(name, data) if part.kind in kinds or not part.cell)


def _coded_answers(assignment: Assignment) -> Iterator[Answer]:
    for name, text in assignment.sources.items():
        lines, bare = text.split("\n"), list(_bare_lines(text))
        # A notebook's given cells often repeat a line of an answer, such as a call that fits a model.
        shown = set(_bare_lines(assignment.handed_out(name))) if name in assignment.notebooks else set()
        for region in markers.regions(text, name):
            yield {
                bare[n]: f"{name}:{n + 1}"
                for n in range(*region)
                if _is_telling(lines[n], bare[n]) and bare[n] not in shown
            }


def _hidden_tests(assignment: Assignment) -> dict[str, str]:
    """The text of each, and of the known mistakes, by name."""
    texts = {
        name: read_text(assignment.folder / name).strip()
        for name in assignment.with_role("secret")
        if name == mistakes.FILE
        or is_within(name, "tests/hidden")
        and name.endswith(".py")
        and PurePosixPath(name).stem not in ("conftest", "__init__")  # the public tests may have the same
    }
    return {name: text for name, text in texts.items() if text}


def _texts(name: str, stream: IO[bytes], depth: int = 0) -> Iterator[tuple[str, str]]:
    """A file's text, a piece at a time, and that of the files within it if it is an archive."""
    kind = kind_of(name)
    with suppress(*UNREADABLE, lzma.LZMAError):
        if kind == "zip" and depth < MAX_ZIP_DEPTH:
            with zipfile.ZipFile(stream) as archive:
                for info in archive.infolist():
                    with archive.open(info) as member:
                        yield from _texts(f"{name}/{info.filename}", member, depth + 1)
        elif kind == "tar" and depth < MAX_ZIP_DEPTH:
            with tarfile.open(fileobj=stream) as tar:
                for entry in tar:
                    if entry.isfile() and (content := tar.extractfile(entry)):
                        yield from _texts(f"{name}/{entry.name}", content, depth + 1)
        elif kind == "notebook":
            for part in file_parts(name, stream.read()):
                yield name, _less_markup(part.text) if part.kind == "html" else part.text
        else:
            yield from ((name, text) for text in _plain_texts(name, stream))


def _less_markup(page: str) -> str:
    return html.unescape(TAG.sub("", page))


def _plain_texts(name: str, stream: IO[bytes]) -> Iterator[str]:
    """Of one file, which may be compressed. A binary file has none."""
    decompress = DECOMPRESSORS.get(stream.read(2)) if name.lower().endswith((".gz", ".bz2", ".xz")) else None
    stream.seek(0)
    stream = decompress(stream) if decompress else stream
    encoding = "utf-16" if stream.read(2) in (BOM_UTF16_LE, BOM_UTF16_BE) else "utf-8-sig"
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, errors="replace") as reader:
        while (text := reader.read(CHUNK_LENGTH)) and "\0" not in text[: io.DEFAULT_BUFFER_SIZE]:
            text += reader.readline(CHUNK_LENGTH)
            yield text
            if name.lower().endswith((".html", ".htm")):
                yield _less_markup(text)


def _all_texts(files: Mapping[str, Content]) -> Iterator[tuple[str, str]]:
    for name, content in files.items():
        with opened(content) as stream:
            yield from _texts(name, stream)


def leaks(assignment: Assignment, files: Mapping[str, Content]) -> list[str]:
    """Where these files, meant for students, hold a line of an answer or a hidden test."""
    secrets = {line: place for answer in _answers(assignment) for line, place in answer.items()}
    hidden, found = _hidden_tests(assignment), []
    for name, text in _all_texts(files):
        held = secrets.keys() & _bare_lines(text)
        found += [
            f"{name} holds the line at {place}: {line}" for line, place in secrets.items() if line in held
        ]
        found += [f"{name} holds the secret {source}" for source, secret in hidden.items() if secret in text]
    return list(dict.fromkeys(found))


def answers_of_others(others: list[Assignment], files: Mapping[str, Content]) -> list[tuple[str, str]]:
    """Each assignment of which these files hold a whole answer, and where. Single lines recur by chance."""
    answers = [(other.name, answer) for other in others for answer in _answers(other) if answer]
    wanted, found = {line for _, answer in answers for line in answer}, []
    for name, text in _all_texts(files) if answers else ():
        held = wanted.intersection(_bare_lines(text))
        found += [
            (other, f"{name} holds the answer at {other}/{next(iter(answer.values()))}")
            for other, answer in answers
            if held.issuperset(answer)
        ]
    return list(dict.fromkeys(found))
