"""Where each student's page goes in the zip that Moodle or Brightspace takes back."""

import re

from grader.lms.matching import names_agree
from grader.lms.student import Student

PAGE = "feedback.html"
GROUP = re.compile(r"\b(team|group)\b", re.IGNORECASE)


def _plain(name: str) -> str:
    """Moodle splits a name at underscores, and passes over one that begins with a dot."""
    return " ".join(re.findall(r"[^\W_]+", name))[:80] or "student"


def moodle_path(student: Student, work: Student | None, roster: dict[str, Student]) -> str:
    """Empty if their participant number is not known. A team's number may be some other student's."""
    row = roster.get(student.roster_id)
    if row and row.lms == "Moodle":
        number = row.id
    elif work and work.lms == "Moodle" and work.id == student.id and not GROUP.search(work.name):
        number = work.id if not roster or (row and names_agree(row, work, least=1)) else ""
    else:
        number = ""
    return f"{_plain(student.name)}_{number}_assignsubmission_file_/{PAGE}" if number.isdigit() else ""


def brightspace_path(student: Student, is_in_team: bool) -> str:
    """The download's own folder. A team's has the team, then the member who uploaded, then the time."""
    parts = student.folder.split(" - ")
    if not is_in_team or len(parts) < 3:
        return student.folder and f"{student.folder}/{PAGE}"
    member = _plain(student.name or student.id)
    return f"{' - '.join([*parts[:2], member, parts[-1]])}/feedback for {_plain(student.id)}.html"
