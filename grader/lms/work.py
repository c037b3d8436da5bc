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
from grader.submission.model import Submission

CODE = re.compile(r"\.(py|ipynb|zip)(\.txt)?$", re.IGNORECASE)
PACKED = re.compile(r"\.(rar|7z|tar|tgz|tar\.\w+|ipynb\.json)$", re.IGNORECASE)  # may hold code too
DOCUMENTS = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".md", ".txt", ".png", ".jpg", ".jpeg"}
MAX_HASHED_BYTES = 256 * MB

Folder = Path | list[Member]  # on disk, or in a zip


def suffix(name: str) -> str:
    found = CODE.search(name) or PACKED.search(name)
    return (found[0] if found else PurePosixPath(name).suffix).lower()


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
            fingerprint, suffixes = self._scan()
        except (Refused, *UNREADABLE):
            return Attempt(fingerprint=self.read().digest(), moment=moment)
        return Attempt(fingerprint=fingerprint, moment=moment, is_only_documents=suffixes <= DOCUMENTS)

    def _scan(self) -> tuple[str, set[str]]:
        """A fingerprint that changes whenever `read` would, and the files' suffixes. It decodes nothing.

        The fingerprint is a digest of the code and, if there are other files, a "+" and a digest of those.
        Format 1 gradebooks hold the first part alone, so that part must not change.
        """
        code, others, bytes_left = hashlib.sha256(b"1"), hashlib.sha256(), MAX_HASHED_BYTES
        has_others, suffixes = False, set()
        for count, file in enumerate(self._files()):
            if file.open is None or count == MAX_FILES:
                raise Refused
            suffixes.add(suffix(file.name))
            digest = code if CODE.search(file.name) else others
            has_others |= digest is others
            digest.update(ascii(file.name).encode())
            if digest is others and file.size > MAX_KEPT_FILE_BYTES and not PACKED.search(file.name):
                continue
            with file.open() as stream:
                while chunk := stream.read(2**16):
                    digest.update(hashlib.sha256(chunk).digest())
                    if (bytes_left := bytes_left - len(chunk)) < 0:
                        raise Refused
        return f"{code.hexdigest()}+{others.hexdigest()}" if has_others else code.hexdigest(), suffixes


@dataclass
class Work:
    students: list[Student]
    uploads: dict[Moment, Upload] = field(default_factory=dict)
