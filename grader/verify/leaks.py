"""Look for answers and hidden tests in files that are meant for students. Roles are the first guard."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from grader.course import markers, mistakes
from grader.course.assignment import Assignment, read_text
from grader.course.contents import Content, opened
from grader.course.roles import is_within
from grader.limits import MB
from grader.submission.files import MAX_ZIP_DEPTH, UNREADABLE, code_cells
from grader.submission.kinds import kind_of

SHORTEST_TELLING_LINE = 20  # anyone might write a shorter one
COMMENT = re.compile(r"(?<=\S)  #.*")
AROUND_CODE = " \t\r`+>#"  # indentation, Markdown's and a patch's marks, and commenting out
CHUNK_BYTES = 8 * MB

Answer = dict[str, str]  # the telling lines of one region, each with its place


def _bare_lines(text: str) -> Iterator[str]:
    return (line.strip(AROUND_CODE) for line in COMMENT.sub("", text).split("\n"))


def _answers(assignment: Assignment) -> Iterator[Answer]:
    for name, text in assignment.sources.items():
        lines, bare = text.split("\n"), list(_bare_lines(text))
        # A notebook's given cells often repeat a line of an answer, such as a call that fits a model.
        shown = set(_bare_lines(assignment.handed_out(name))) if name in assignment.notebooks else set()
        for region in markers.regions(text, name):
            yield {
                bare[n]: f"{name}:{n + 1}"
                for n in range(*region)
                if len(bare[n]) >= SHORTEST_TELLING_LINE
                and bare[n] not in shown
                and not lines[n].lstrip().startswith(("#", "import ", "from ", "for ", "with ", "if "))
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
    with suppress(*UNREADABLE):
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
            text = stream.read().decode("utf-8-sig", errors="replace")
            yield name, "\n".join(code_cells(text).values())
        else:
            while (chunk := stream.read(CHUNK_BYTES)) and b"\0" not in chunk[: io.DEFAULT_BUFFER_SIZE]:
                chunk += stream.readline(CHUNK_BYTES)
                yield name, chunk.decode(errors="replace").replace("\r\n", "\n")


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
