"""Find a manual question's answer among the files that were handed in."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from grader.course import answer_cells
from grader.course.tasks import Task, blank_digest
from grader.limits import MB
from grader.submission.files import source_text
from grader.submission.model import Submission, origin

Kind = Literal["markdown", "text", "code", "output", "html", "image", "pdf", "other"]
IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
TEXTS: dict[str, Kind] = {".md": "markdown", ".markdown": "markdown", ".py": "code", ".html": "html"}
OUTPUTS: dict[str, Kind] = {  # best first
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "markdown",
    "text/plain": "output",
}
PROSE = (".md", ".markdown", ".pdf", ".docx", ".html")
MAX_TEXT_BYTES = 8 * MB
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Part(NamedTuple):
    """A file, a notebook's cell, or one of a cell's outputs."""

    kind: Kind
    file: str
    text: str = ""
    data: bytes = b""  # of what is not text
    cell: int = 0
    name: str = ""  # of an image, as Markdown refers to it

    @property
    def origin(self) -> str:
        return origin(self.file, self.cell)


class Answer(NamedTuple):
    parts: list[Part]
    missing: str = ""  # why no answer was found; any parts are then only a guess


def suffix(name: str) -> str:
    """Less the ".txt" that browsers and Notepad add."""
    return PurePosixPath(name.lower().removesuffix(".txt")).suffix


def code_digest(work: Submission) -> str:
    """Of all that a mark on code may rest on: the code, wherever it lies, and data, but not prose."""
    code = sorted(list(cells.values()) for cells in work.code.values())
    data = (
        data for name, data in work.originals.items() if name not in work.code and suffix(name) not in PROSE
    )
    return hashlib.sha256(
        ascii((code, sorted(hashlib.sha256(d).digest() for d in data))).encode()
    ).hexdigest()


def file_parts(name: str, data: bytes) -> list[Part]:
    if suffix(name) == ".ipynb" and (cells := _cells(data)):
        return [
            part for n, cell in enumerate(cells, 1) for part in _cell_parts(name, n, cell, cell["source"])
        ]
    if suffix(name) in IMAGES:
        return [Part("image", name, data=data, name=PurePosixPath(name).name)]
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


def _copies(wanted: str, names: Iterable[str], taken: set[str]) -> list[str]:
    """The files of that name, or else those that a browser, an LMS or the student has added words to."""
    path = PurePosixPath(wanted.lower())
    alike = [name for name in names if suffix(name) == suffix(wanted)]
    has_stem = re.compile(rf"(?<![^\W_]){re.escape(path.stem)}(?![^\W_])").search
    return [name for name in alike if f"/{name.lower()}".endswith(f"/{path}")] or [
        name for name in alike if has_stem(last := PurePosixPath(name).name.lower()) and last not in taken
    ]


class Answers:
    """Those of one submission. Only the files that are needed are read."""

    def __init__(self, files: Mapping[str, bytes], tasks: Mapping[str, Task]) -> None:
        self._files, self._tasks = files, tasks
        self._notebooks = {name: _cells(files[name]) for name in files if suffix(name) == ".ipynb"}

    def to(self, question: str) -> Answer:
        task, in_cells = self._tasks[question], dict(self._in_cells(question))
        taken = {PurePosixPath(t.file).name.lower() for t in self._tasks.values() if t.file != task.file}
        copies = _copies(task.file, self._files, taken) if task.file else []
        written = {
            data: name
            for name in copies
            if name not in in_cells
            and (data := self._files[name]).strip()
            and blank_digest(data) != task.blank
        }
        parts = [part for data, name in written.items() for part in file_parts(name, data)]
        parts += [part for found in in_cells.values() for part in found]
        if parts:
            return Answer(parts + list(self._figures(parts)))
        causes = []
        if task.file and not in_cells.keys() & set(copies):
            causes.append(
                f"{task.file} " + ("is empty, or as it was handed out." if copies else "was not handed in.")
            )
        if in_cells:
            causes.append("The answer cell is empty.")
        elif self._notebooks or not task.file:
            causes.append("No notebook has its answer cell.")
        unclaimed = (
            name for name in self._files if PurePosixPath(name).name.lower() not in {*taken, "readme.md"}
        )
        guesses = [name for name in unclaimed if suffix(name) == suffix(task.file) in (*PROSE, *IMAGES)]
        if len(guesses) == 1 and not copies:
            parts = file_parts(guesses[0], self._files[guesses[0]])
            return Answer(parts, f"{task.file} was not handed in, but one other file of its kind was.")
        return Answer([], " ".join(causes))

    def _in_cells(self, question: str) -> Iterator[tuple[str, list[Part]]]:
        for name, cells in self._notebooks.items():
            if pieces := answer_cells.find([cell["source"] for cell in cells], question):
                yield name, [part for n, text in pieces for part in _cell_parts(name, n + 1, cells[n], text)]

    def _figures(self, parts: list[Part]) -> Iterator[Part]:
        """The images and PDFs that the prose names belong to the answer."""
        prose = unquote("\n".join(part.text for part in parts if part.kind in ("markdown", "text", "html")))
        prose = prose[:MB]  # it is searched once for each of up to 10,000 files
        for name in self._files:
            if suffix(name) in (*IMAGES, ".pdf") and PurePosixPath(name).name in prose:
                yield from file_parts(name, self._files[name])

    def digest(self, question: str) -> str:
        """Equal for answers that read the same. A missing answer may lie in any file that is not code."""
        parts, missing = self.to(question)
        if missing:
            names = (name for name in sorted(self._files) if suffix(name) != ".py")
            parts = [Part("other", name, data=self._files[name]) for name in names]
        content = [(part.kind, part.text.strip(), hashlib.sha256(part.data).digest()) for part in parts]
        return hashlib.sha256(ascii(content).encode()).hexdigest()
