"""Which of a roster's groups a download means. Two groups' names may differ by one hyphen."""

import re
import unicodedata
from collections import defaultdict
from itertools import accumulate

from grader.lms.sheet import squash
from grader.lms.student import Student

Team = tuple[str, ...]


def team(name: str) -> Team:
    """Equal for "Team 1" and "team-1", but not for "1-11" and "11-1", or "C" and "C++"."""
    return tuple(re.findall(r"\d+|[^\d\s_-]+", unicodedata.normalize("NFKC", name).casefold()))


def letters(name: str) -> str:
    """All that Canvas keeps of a name."""
    return squash(name).replace("-", "")


def _breaks(name: str) -> set[int]:
    """Where one number ends and the next begins."""
    return set(accumulate(map(len, squash(name).split("-"))))


class Teams:
    def __init__(self, rows: list[Student]) -> None:
        self._by_letters: dict[str, dict[Team, str]] = defaultdict(dict)
        for row in rows:
            if team(row.group):
                self._by_letters[letters(row.group)][team(row.group)] = row.group

    def of(self, work: Student, uploader: Student | None = None) -> Team:
        """The one group that this work is named after, if there is one."""
        if work.roster_id:
            return ()
        if work.lms == "Canvas" and uploader and letters(uploader.group) == letters(work.name):
            return team(uploader.group)
        for name in _names(work):
            alike = self._by_letters.get(letters(name), {})
            # An LMS drops punctuation from a name, so its "111" may be "1-11". A person's folder may not.
            is_stripped = work.lms == "Canvas"
            if team(name) in alike and not is_stripped:
                return team(name)
            fits = [
                found
                for found, group in alike.items()
                if (_breaks(name) <= _breaks(group) if work.lms else _breaks(name) == _breaks(group))
            ]
            if len(fits) == len(alike) == 1 and letters(name):
                return fits[0]
        return ()


def _names(work: Student) -> list[str]:
    """Longest first. Brightspace adds " - " and the member who uploaded."""
    if work.lms == "Brightspace":
        parts = work.name.split(" - ")
        return [" - ".join(parts[:count]) for count in range(len(parts), 0, -1)][:2]
    return [work.name or work.id] if work.lms else [work.id, *work.aliases]
