"""What one student or group handed in, before it is read."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.limits import MB
from grader.lms.student import Attempt, Moment, Student
from grader.submission.files import (
    MAX_FILES,
    MAX_KEPT_FILE_BYTES,
    UNREADABLE,
    Member,
    Refused,
    members,
    read_members,
)
from grader.submission.kinds import ENDINGS, IMAGES, kind_of
from grader.submission.model import Submission

FORMAT_1_CODE = re.compile(r"\.(py|ipynb|zip)(\.txt)?$", re.IGNORECASE)  # all that its fingerprints covered
TEXTS_AND_FIGURES = (".md", ".markdown", ".txt", *IMAGES)
MAX_HASHED_BYTES = 256 * MB

Folder = Path | list[Member]  # on disk, or in a zip


def suffix(name: str) -> str:
    """All of the ending that gives the file its kind, such as ".tar.gz"."""
    found = re.search(rf"(?:{ENDINGS[kind_of(name)]})$", name, re.IGNORECASE)
    return (found[0] if found else PurePosixPath(name).suffix).lower()


def may_hold_code(name: str) -> bool:
    return kind_of(name) not in ("document", "data")


def is_document(name: str) -> bool:
    return kind_of(name) == "document" or suffix(name) in TEXTS_AND_FIGURES


class Entry(NamedTuple):
    """A file or folder of a download."""

    name: str
    content: Folder | Member

    def files(self) -> Iterator[Member]:
        if isinstance(self.content, Member):
            return iter([self.content._replace(name=self.name)])
        return members(self.content) if isinstance(self.content, Path) else iter(self.content)


@dataclass
class Upload:
    """The entries of one attempt."""

    entries: list[Entry] = field(default_factory=list)

    def _files(self) -> Iterator[Member]:
        return (file for entry in self.entries for file in entry.files())

    def read(self) -> Submission:
        return read_members("", self._files())

    def describe(self, moment: Moment) -> Attempt:
        try:
            fingerprint, is_only_documents = self._scan()
        except (Refused, *UNREADABLE):
            return Attempt(fingerprint=self.read().digest(), moment=moment)
        return Attempt(fingerprint=fingerprint, moment=moment, is_only_documents=is_only_documents)

    def _scan(self) -> tuple[str, bool]:
        """A fingerprint that changes whenever `read` would, and whether all the files are documents.

        The fingerprint is a digest of the code and, if there are other files, a "+" and a digest of those.
        Format 1 gradebooks hold the first part alone, so that part must not change.
        """
        code, others, bytes_left = hashlib.sha256(b"1"), hashlib.sha256(), MAX_HASHED_BYTES
        has_others, is_only_documents = False, True
        for count, file in enumerate(self._files()):
            if file.open is None or count == MAX_FILES:
                raise Refused
            is_only_documents &= is_document(file.name)
            digest = code if FORMAT_1_CODE.search(file.name) else others
            has_others |= digest is others
            digest.update(ascii(file.name).encode())
            if file.size > MAX_KEPT_FILE_BYTES and not may_hold_code(file.name):
                continue
            with file.open() as stream:
                while chunk := stream.read(2**16):
                    digest.update(hashlib.sha256(chunk).digest())
                    if (bytes_left := bytes_left - len(chunk)) < 0:
                        raise Refused
        fingerprint = f"{code.hexdigest()}+{others.hexdigest()}" if has_others else code.hexdigest()
        return fingerprint, is_only_documents


@dataclass
class Work:
    students: list[Student]
    uploads: dict[Moment, Upload] = field(default_factory=dict)
