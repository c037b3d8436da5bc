"""One student's work, as text."""

import hashlib
from datetime import datetime

import msgspec


class Submission(msgspec.Struct, kw_only=True):
    student: str
    files: dict[str, str]  # by relative POSIX path; a notebook is its code cells, each under a CELL line
    name: str = ""
    submitted_at: datetime | None = None
    notes: list[str] = []
    refused: str = ""  # why it could not be read; then every question needs review

    def digest(self) -> str:
        """Equal for two submissions that must get the same result."""
        content = (sorted(self.files.items()), self.notes, self.refused)
        return hashlib.sha256(msgspec.msgpack.encode(content)).hexdigest()
