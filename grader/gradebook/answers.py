"""Find a manual question's answer among the files that were handed in."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from grader.course import answer_cells
from grader.course.tasks import Task, blank_digest
from grader.gradebook import figures
from grader.limits import MB
from grader.submission.files import source_text
from grader.submission.kinds import IMAGES, kind_of
from grader.submission.model import Submission, origin

Kind = Literal["markdown", "text", "code", "output", "html", "image", "pdf", "other"]
TEXTS: dict[str, Kind] = {".md": "markdown", ".markdown": "markdown", ".py": "code", ".html": "html"}
OUTPUTS: dict[str, Kind] = {  # best first
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "markdown",
    "text/plain": "output",
}
NO_OPENING_LINE = "The line that opens the answer cell is gone, so all that comes before its end may count."
MAX_TEXT_BYTES = 8 * MB
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Part(NamedTuple):
    """A file, a notebook's cell, or one of a cell's outputs."""

    kind: Kind
    file: str
    text: str = ""
    data: bytes = b""  # of what is not text
    cell: int = 0
    name: str = ""  # of an image: its file's, or the one that a cell's Markdown knows it by

    @property
    def origin(self) -> str:
        return origin(self.file, self.cell)


class Answer(NamedTuple):
    parts: list[Part]
    missing: str = ""  # why no answer was found; any parts are then only a guess


def suffix(name: str) -> str:
    """Less the ".txt" or ".json" that browsers and Notepad add."""
    return (
        ".ipynb" if kind_of(name) == "notebook" else PurePosixPath(name.lower().removesuffix(".txt")).suffix
    )


def _is_prose(name: str) -> bool:
    return kind_of(name) == "document" or TEXTS.get(suffix(name)) == "markdown"


def _is_for_reading(name: str) -> bool:
    return _is_prose(name) or suffix(name) in IMAGES


def _last(name: str) -> str:
    return PurePosixPath(name).name.lower()


def code_digest(work: Submission) -> str:
    """Of all that a mark on code may rest on: the code, wherever it lies, and data, but not prose."""
    code = sorted(list(cells.values()) for cells in work.code.values())
    data = (data for name, data in work.originals.items() if name not in work.code and not _is_prose(name))
    return hashlib.sha256(
        ascii((code, sorted(hashlib.sha256(d).digest() for d in data))).encode()
    ).hexdigest()


def file_parts(name: str, data: bytes) -> list[Part]:
    if suffix(name) == ".ipynb" and (cells := _cells(data)):
        return [
            part for n, cell in enumerate(cells, 1) for part in _cell_parts(name, n, cell, cell["source"])
        ]
    if suffix(name) in IMAGES:
        return [Part("image", name, data=data, name=name)]
    if suffix(name) == ".pdf":
        return [Part("pdf", name, data=data)]
    if len(data) <= MAX_TEXT_BYTES:
        with suppress(ValueError):
            return [Part(TEXTS.get(suffix(name), "text"), name, source_text(data))]
    return [Part("other", name, data=data)]


def _cells(data: bytes) -> list[Any]:
    import nbformat

    try:
        cells = nbformat.convert(nbformat.reader.reads(data.decode("utf-8-sig")), 4).cells
        return [cell | {"source": _text(cell.source)} for cell in cells]
    except Exception:  # nbformat raises whatever the malformed JSON happens to cause
        return []


def _text(value: str | list[str]) -> str:
    return "".join(value).encode(errors="replace").decode().replace("\r\n", "\n")


def _cell_parts(file: str, number: int, cell: Any, text: str) -> list[Part]:
    others: list[Part] = []
    with suppress(AttributeError, LookupError, TypeError, ValueError):  # damaged outputs cost no text
        for name, bundle in (cell.get("attachments") or {}).items():
            pasted = _output(file, number, bundle)
            others.append(pasted)
            text = text.replace(f"attachment:{name}", pasted.name)
        for output in cell.get("outputs") or []:
            printed = output.get("text") or "\n".join(output.get("traceback", []))
            others.append(_output(file, number, output.get("data") or {"text/plain": printed}))
    kind: Kind = "code" if cell.get("cell_type") == "code" else "markdown"
    return [part for part in (Part(kind, file, text, cell=number), *others) if part.data or part.text.strip()]


def _output(file: str, cell: int, bundle: dict[str, Any]) -> Part:
    for ending, media in IMAGES.items():
        if media in bundle:
            data = (
                _text(bundle[media]).encode() if ending == ".svg" else base64.b64decode(_text(bundle[media]))
            )
            return Part("image", file, data=data, cell=cell, name=hashlib.sha256(data).hexdigest() + ending)
    media = next((media for media in OUTPUTS if media in bundle), "text/plain")
    text = _text(bundle.get(media, "(An interactive output, which cannot be shown.)"))
    return Part(OUTPUTS[media], file, TERMINAL_COLOUR.sub("", text), cell=cell)


def _namesakes(wanted: str, names: Iterable[str], taken: set[str]) -> list[str]:
    """Of any kind: that name, or one that a browser, an LMS or the student has added words to."""

    def has_stem(name: str, file: str) -> bool:
        stem = re.escape(PurePosixPath(file.lower()).stem)
        return bool(re.search(rf"(?<![^\W_]){stem}(?![^\W_])", _last(name)))

    # "part_2 (1).md" is no copy of part.md, nor b/notes.md of a/notes.md, if a question asks for each.
    longer = [file for file in taken if has_stem(file, wanted) and len(_last(file)) > len(_last(wanted))]
    return [
        name
        for name in names
        if f"/{name}".lower().endswith(f"/{wanted}".lower())
        or has_stem(name, wanted)
        and _last(name) not in map(_last, taken)
        and not any(has_stem(name, file) and suffix(name) == suffix(file) for file in longer)
    ]


class Answers:
    """Those of one submission. Only the files that are needed are read."""

    def __init__(self, files: Mapping[str, bytes], tasks: Mapping[str, Task]) -> None:
        self._files, self._tasks = files, tasks
        self._notebooks = {name: _cells(files[name]) for name in files if suffix(name) == ".ipynb"}
        self._found: dict[str, Answer] = {}

    def to(self, question: str) -> Answer:
        if question not in self._found:
            answer = self._find(question)
            self._found[question] = answer._replace(parts=[*answer.parts, *self._figures(answer.parts)])
        return self._found[question]

    def _find(self, question: str) -> Answer:
        task, in_cells = self._tasks[question], self._in_cells(question)
        taken = {other.file for other in self._tasks.values() if other.file not in ("", task.file)}
        namesakes = _namesakes(task.file, self._files, taken) if task.file else []
        copies = [name for name in namesakes if suffix(name) == suffix(task.file)]
        parts = self._written([name for name in copies if name not in in_cells], task)
        for name, pieces in in_cells.items():
            for cell, text, _ in pieces:
                parts += _cell_parts(name, cell + 1, self._notebooks[name][cell], text)
        if parts:
            is_guess = any(piece.is_guess for pieces in in_cells.values() for piece in pieces)
            return Answer(parts, NO_OPENING_LINE if is_guess else "")
        causes = []
        if task.file and not in_cells.keys() & set(copies):
            causes.append(
                f"{task.file} " + ("is empty, or as it was handed out." if copies else "was not handed in.")
            )
        documents = [name for name in namesakes if _is_prose(name) or _last(name).endswith(".txt")]
        if parts := self._written([name for name in documents if name not in in_cells], task):
            return Answer(parts, " ".join([*causes, "A file of another kind has its name."]))
        if in_cells:
            causes.append("The answer cell is empty.")
        elif self._notebooks or not task.file:
            causes.append("No notebook has its answer cell.")
        unclaimed = (name for name in self._files if _last(name) not in {*map(_last, taken), "readme.md"})
        guesses = [name for name in unclaimed if suffix(name) == suffix(task.file) and _is_for_reading(name)]
        if len(guesses) == 1 and not copies:
            parts = file_parts(guesses[0], self._files[guesses[0]])
            return Answer(parts, f"{task.file} was not handed in, but one other file of its kind was.")
        return Answer([], " ".join(causes))

    def _written(self, names: list[str], task: Task) -> list[Part]:
        """Less blanks and duplicates."""
        written = {
            data: name
            for name in names
            if (data := self._files[name]).strip() and blank_digest(data) != task.blank
        }
        return [part for data, name in written.items() for part in file_parts(name, data)]

    def _in_cells(self, question: str) -> dict[str, list[answer_cells.Piece]]:
        return {
            name: pieces
            for name, cells in self._notebooks.items()
            if (pieces := answer_cells.find([cell["source"] for cell in cells], question))
        }

    def _figures(self, parts: list[Part]) -> Iterator[Part]:
        """The images and PDFs that the prose names belong to the answer."""
        prose: defaultdict[str, list[str]] = defaultdict(list)  # by file
        for part in parts:
            if part.kind in ("markdown", "text", "html"):
                prose[part.file].append(part.text)
        names = [name for name in self._files if suffix(name) in (*IMAGES, ".pdf")]
        room = MB // max(1, len(prose))  # it is searched once for each of up to 10,000 files
        named = (figures.named_in("\n".join(texts)[:room], file, names) for file, texts in prose.items())
        for name in dict.fromkeys(chain.from_iterable(named)):
            yield from file_parts(name, self._files[name])

    @cached_property
    def unclaimed(self) -> list[str]:
        """The pictures and documents that are part of no answer, and so may belong to any."""
        manual = {id: task for id, task in self._tasks.items() if task.manual}
        asked = {"readme.md", *(_last(task.file) for task in manual.values())}
        names = [
            name
            for name in self._files
            if _is_for_reading(name) and _last(name) not in asked and "data" not in PurePosixPath(name).parts
        ]
        if not names:
            return []
        shown = {part.file for id in manual for part in self.to(id).parts}
        contents = {self._files[name] for name in shown}
        return [name for name in names if name not in shown and self._files[name] not in contents]

    def digest(self, question: str) -> str:
        """Equal for answers that read the same. A missing answer may lie in any file that is not code."""
        parts, missing = self.to(question)
        others = [name for name in self._files if suffix(name) != ".py"] if missing else self.unclaimed
        content = [(part.kind, part.text.strip(), hashlib.sha256(part.data).digest()) for part in parts]
        content += sorted(("other", "", hashlib.sha256(self._files[name]).digest()) for name in others)
        return hashlib.sha256(ascii(content).encode()).hexdigest()
