"""One student's work."""

import hashlib
from datetime import datetime

import msgspec

from grader.limits import MB
from grader.submission.kinds import kind_of

Cells = dict[int, str]  # the source of each code cell, by its place among all of a notebook's cells

SAMPLE_BYTES = 1 * MB  # shared among a submission's data files


class Submission(msgspec.Struct, kw_only=True):
    """Files go by their relative POSIX paths. A zip or tar counts as a folder."""

    student: str
    files: dict[str, str] = {}  # Python source
    notebooks: dict[str, Cells] = {}
    unread: dict[str, str] = {}  # files that may hold code but cannot be read, each with the reason
    originals: dict[str, bytes] = {}  # every file as it was handed in: code, prose, data and weights
    too_large: list[str] = []  # files other than code that did not fit among the originals
    name: str = ""
    submitted_at: datetime | None = None
    notes: list[str] = []
    refused: str = ""  # why it could not be read at all; then every question needs review

    @property
    def code(self) -> dict[str, Cells]:
        """Files and notebooks alike. A file is one cell, numbered 0."""
        return {name: {0: text} for name, text in self.files.items()} | self.notebooks

    def sampled(self) -> "Submission":
        """With only the start of each data file, which tells whether it is misnamed code."""
        data = [name for name in self.originals if kind_of(name) == "data"]
        starts = {name: self.originals[name][: SAMPLE_BYTES // len(data)] for name in data}
        return msgspec.structs.replace(self, originals=dict.fromkeys(self.originals, b"") | starts)

    def digest(self) -> str:
        """Equal for two submissions that must get the same result."""
        originals = {name: hashlib.sha256(content).digest() for name, content in self.originals.items()}
        content = self.code, self.unread, originals, self.too_large, self.notes, self.refused
        return hashlib.sha256(repr(content).encode(errors="replace")).hexdigest()


def origin(file: str, cell: int) -> str:
    """How results name a piece of code."""
    return f"{file}, cell {cell}" if cell else file


def locate(origin: str, line: int) -> str:
    return f"{origin}, line {line}" if ", cell " in origin else f"{origin}:{line}"
