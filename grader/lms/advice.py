"""What staff must supply when a download and a sheet do not say whose work is whose."""

import re

from grader.errors import InputError
from grader.lms.matching import match, names_agree
from grader.lms.names import CANVAS_ANONYMOUS
from grader.lms.sheet import IN_ENGLISH
from grader.lms.student import Student

GROUP_COLUMN = "give the roster a 'group' column"


def nobody_matches(sheet: str, rows: list[Student], students: list[Student]) -> InputError:
    ids, kinds = {student.id for student in students}, {student.lms for student in students}
    if CANVAS_ANONYMOUS in kinds:
        cause = (
            "The download is anonymous. Grade it with no roster. Once Canvas shows the names, "
            "run `grader batch` on a new download, and the marks will follow."
        )
    elif "Moodle" in kinds and any(not row.lms and re.sub(r"^\D+", "", row.id) in ids for row in rows):
        cause = f"It looks like Moodle's worksheet in another language. {IN_ENGLISH}"
    else:
        cause = (
            "Use this assignment's sheet, or give it a 'submission' column with the download's ids. "
            f"If teams handed in, {GROUP_COLUMN}."
        )
        if not any(row.name for row in rows):
            cause += f" No column of names was found: are its titles in another language? {IN_ENGLISH}"
    row, student = rows[0].label, students[0].label
    return InputError(f"Nobody on {sheet}, such as {row}, matches a submission, such as {student}. {cause}")


def unknown_teams(rows: list[Student], students: list[Student]) -> dict[str, list[str]]:
    """Canvas files a team's work under the team's name and one member's id, and names no other member."""
    matched = match(rows, students) if any(student.lms == "Canvas" for student in students) else {}
    found = [
        f"{student.name}, filed under {row.label}"
        for row in rows
        if (student := matched.get(row.id)) and student.lms == "Canvas" and row.name and student.name
        if not (row.group or student.roster_id or names_agree(row, student))
    ]
    return {f"Looks like a team's work; so that every member gets it, {GROUP_COLUMN}": found}
