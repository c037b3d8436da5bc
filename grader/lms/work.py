"""What one student or group handed in, before it is read."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from grader.limits import MB
from grader.lms.student import Student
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
ARCHIVE = re.compile(r"\.(rar|7z|tar|tgz|tar\.\w+)$", re.IGNORECASE)  # may hold code, but is not opened
MAX_HASHED_BYTES = 256 * MB

Folder = Path | list[Member]  # on disk, or in a zip


class Entry(NamedTuple):
    """A file or folder of a download."""

    name: str
    content: Folder | Member

    def files(self) -> Iterator[Member]:
        if isinstance(self.content, Member):
            return iter([self.content._replace(name=self.name)])
        return members(self.content) if isinstance(self.content, Path) else iter(self.content)


@dataclass
class Work:
    students: list[Student]
    attempts: dict[datetime | None, list[Entry]] = field(default_factory=dict)

    def _times(self) -> list[datetime | None]:
        """Latest first. An attempt with no code, such as a report, does not count."""
        times = sorted(self.attempts, key=lambda time: time or datetime.min, reverse=True)
        if len(times) == 1:
            return times
        return [time for time in times if any(map(_has_code, self.attempts[time]))] or times

    def _files(self, time: datetime | None) -> Iterator[Member]:
        return (file for entry in self.attempts[time] for file in entry.files())

    def read(self, answer_files: list[str]) -> Submission:
        """The last attempt. If it has only some of the answer files, earlier ones supply the rest."""
        id, times = self.students[0].id, self._times()
        submission, *earlier = (read_members(id, self._files(time)) for time in times)
        if len(self.attempts) > 1 and times[0]:
            submission.notes.append(
                f"graded the attempt of {times[0]:%Y-%m-%d %H:%M}, one of {len(self.attempts)}"
            )
        names = {PurePosixPath(path).name for path in submission.code}
        lacking = set(answer_files) - names if names and names < set(answer_files) else set()
        for attempt in earlier:
            supplied = {
                path: code for path, code in attempt.files.items() if PurePosixPath(path).name in lacking
            }
            lacking -= {PurePosixPath(path).name for path in supplied}
            submission.files |= supplied
            submission.originals |= {path: attempt.originals[path] for path in supplied}
            submission.notes += [f"took {path!r} from an earlier attempt" for path in supplied]
        if lacking and any(not path.endswith(".py") for attempt in earlier for path in attempt.code):
            submission.refused = (
                "The submission was not graded: its last attempt replaces part of a notebook."
            )
        return submission

    def identify(self, key: str, answer_files: list[str]) -> list[Student]:
        """The students, with the fingerprint and time of what would be graded."""
        fingerprint = self._hash() or self.read(answer_files).digest()
        time = self._times()[0]
        return [
            replace(student, work=key, fingerprint=fingerprint, submitted_at=time)
            for student in self.students
        ]

    def _hash(self) -> str:
        """Changes whenever `read` would, yet decodes nothing. Empty for work that is large or unreadable.

        It is a digest of the code and, if there are other files, a "+" and a digest of those.
        """
        code, others, bytes_left = hashlib.sha256(), hashlib.sha256(), MAX_HASHED_BYTES
        has_others = False
        try:
            for time in self._times():
                code.update(ascii((len(self.attempts), time) if len(self.attempts) > 1 else 1).encode())
                for count, file in enumerate(self._files(time)):
                    if file.open is None or count == MAX_FILES:
                        return ""
                    digest = code if CODE.search(file.name) else others
                    has_others |= digest is others
                    digest.update(ascii(file.name).encode())
                    if digest is others and file.size > MAX_KEPT_FILE_BYTES:
                        continue
                    with file.open() as stream:
                        while chunk := stream.read(2**16):
                            digest.update(hashlib.sha256(chunk).digest())
                            if (bytes_left := bytes_left - len(chunk)) < 0:
                                return ""
        except (Refused, *UNREADABLE):
            return ""
        return f"{code.hexdigest()}+{others.hexdigest()}" if has_others else code.hexdigest()


def _has_code(entry: Entry) -> bool:
    try:
        return any(CODE.search(file.name) or ARCHIVE.search(file.name) for file in entry.files())
    except (Refused, OSError):
        return True
