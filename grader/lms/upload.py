"""Turn the instructor's own sheet into an upload that changes this assignment's grades and nothing else."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime, timezone
from typing import NamedTuple, Protocol

from grader.errors import InputError
from grader.lms.advice import nobody_matches, unknown_teams
from grader.lms.matching import match
from grader.lms.roster import FIRST_NAMES, GROUPS, IDS, LAST_NAMES, NAMES, lms_of, people
from grader.lms.sheet import NUMBER, Sheet, parse_number, squash
from grader.lms.student import Student
from grader.text import points

# The titles that Canvas, Brightspace and Blackboard give to an assignment's column.
GRADE_COLUMN = re.compile(
    r"(.*?)\s*(?:\(\d+\)|points grade(?:\s*<.*>)?|\[total pts:.*)", re.IGNORECASE | re.DOTALL
)
ANY_GRADE = re.compile(r"(?:grade|score)\s*(?:[(\[/].*|out of.*)?", re.IGNORECASE)
MAXIMUM_IN_TITLE = re.compile(
    r"(?:maxpoints:|total pts:(?: up to)?|out of"
    r"|^(?:grade|score)\s*(?:[(\[]?/|[(\[](?:max\w*:?)?))\s*([\d.,]*\d)",
    re.IGNORECASE,
)
IDENTITY = (*IDS, *NAMES, *FIRST_NAMES, *LAST_NAMES, "integrationid", "rootaccount", "section")
NO_GRADE_YET = ("needsgrading", "needsmarking", "inprogress")  # Blackboard's words


class Assignment(Protocol):
    name: str
    max_score: float


class Grade(Protocol):
    score: float | None
    review: list[str]

    @property
    def state(self) -> str: ...


class Filled(NamedTuple):
    sheet: Sheet
    column: str
    grades: int
    remarks: dict[str, list[str]]  # what staff should know, and of whom


def fill(
    sheet: Sheet,
    assignment: Assignment,
    students: list[Student],
    grade_of: Callable[[Student], Grade],
    wanted: str | None,
    scale: bool | None,
    known_as: Collection[str],
) -> Filled:
    """`known_as` are the titles that this assignment's column, and no other's, may have."""
    lms, rows = lms_of(sheet), people(sheet)
    if not (matched := match(list(rows.values()), students)):
        raise nobody_matches(str(sheet.path), list(rows.values()), students)
    column = _column(sheet, assignment, wanted, known_as)
    maximum_text = _maximum(sheet, column, min(rows))
    try:
        maximum = parse_number(maximum_text) if maximum_text else None
    except InputError as error:
        raise InputError(f"{sheet.path}, the maximum of {sheet.titles[column]!r}: {error}") from None
    factor = scale_factor(sheet.titles[column], maximum, assignment.max_score, scale)
    mark = _decimal_mark(sheet, [maximum_text, *(sheet.cell(row, [column]) for row in rows)])
    can_change = sheet.columns("gradecanbechanged")
    filled, remarks = [], defaultdict(list)
    for row, person in rows.items():
        student, old = matched.get(person.id), sheet.cell(row, [column])
        grade = grade_of(student) if student else None
        if grade is None or grade.score is None:
            cause = "needs review" if grade and grade.review else "no submission matches"
            cause = "excused" if grade and grade.state == "excused" else cause
            remarks[f"Left as it was, {cause}"].append(person.label)
        elif _is_a_decision(old):
            remarks["Left as it was, excused or marked in words"].append(f"{person.label}: {old}")
        elif sheet.cell(row, can_change) == "No":
            remarks["Left as it was, since Moodle has locked it"].append(person.label)
        else:
            score = round(grade.score * factor, 2)
            if lms == "Moodle" and maximum is not None and score > maximum:
                score = maximum
                remarks["Cut to the maximum, since Moodle skips higher grades"].append(person.label)
            if re.search(r"\d", old) and not (
                NUMBER.fullmatch(old) and float(old.replace(",", ".")) == score
            ):
                remarks["Replaced another grade"].append(f"{person.label}: {old} -> {points(score)}")
            sheet.put(row, column, points(score).replace(".", mark))
            filled.append(row)
    placed = {student.id for student in matched.values()}
    remarks["Not exported, since no one row is theirs"] = [
        s.label for s in students if s.work and s.id not in placed
    ]
    remarks.update(unknown_teams(list(rows.values()), students))
    if lms == "Moodle":
        comments = sheet.columns("feedbackcomments")
        remarks["Feedback comments left out, so that Moodle keeps its own"] = [
            person.label for row, person in rows.items() if sheet.cell(row, comments)
        ]
    return Filled(_for_upload(sheet, column, filled), sheet.titles[column], len(filled), remarks)


def _is_a_decision(cell: str) -> bool:
    """Such as "EX" or "Exempt", in any language."""
    has_words = any(map(str.isalpha, cell)) and not NUMBER.fullmatch(cell)
    return has_words and not squash(cell).startswith(NO_GRADE_YET)


def _for_upload(sheet: Sheet, column: int, filled: list[int]) -> Sheet:
    """An LMS takes each cell that differs from its own as a change, so an old sheet would undo newer work."""
    lms, titles = lms_of(sheet), [squash(title) for title in sheet.titles]
    if lms == "Moodle":
        # Moodle skips a grade that changed after the row's time, as it has after an earlier upload.
        for modified in sheet.columns("lastmodifiedgrade"):
            for row in filled:
                sheet.put(row, modified, datetime.now(timezone.utc).isoformat(" ", "seconds"))
        rows = sheet.body()
        columns = [n for n, title in enumerate(titles) if title and title != "feedbackcomments"]
    elif lms or "[total pts:" in sheet.titles[column].lower():
        rows = filled
        columns = [
            n for n, title in enumerate(titles) if n == column or title in (*IDENTITY, "endoflineindicator")
        ]
        if lms == "Canvas":
            columns = list(dict.fromkeys([*_canvas_identity(sheet), column]))
    else:
        return sheet
    padded = (sheet.rows[row] + [""] * len(titles) for row in (sheet.header, *rows))
    return replace(sheet, rows=[[cells[n] for n in columns] for cells in padded], header=0)


def _canvas_identity(sheet: Sheet) -> list[int]:
    """In the order that Canvas needs. The first and the last may have titles in the user's language."""
    ids = sheet.columns("id", "sisuserid", "sisloginid", "integrationid", "rootaccount")
    names = sheet.columns("student", "lastname", "firstname") or list(range(min(ids, default=0)))
    after = range(len(sheet.titles))[max(ids, default=0) + 1 :][:1]
    section = sheet.columns("section") or [n for n in after if not GRADE_COLUMN.fullmatch(sheet.titles[n])]
    return [*names, *ids, *section]


def _column(sheet: Sheet, assignment: Assignment, wanted: str | None, known_as: Collection[str]) -> int:
    titles = {number: title.strip() for number, title in enumerate(sheet.titles)}
    names = {n: found[1] for n, title in titles.items() if (found := GRADE_COLUMN.fullmatch(title))}
    unnamed = [n for n, title in titles.items() if ANY_GRADE.fullmatch(title) and lms_of(sheet) != "Canvas"]
    if lms_of(sheet) == "Moodle" and sheet.columns("scale"):
        raise InputError(
            f"{sheet.path} is graded on a scale. Set the assignment's grade type to points in Moodle."
        )
    if wanted:
        choices = [number for number, title in titles.items() if title == wanted.strip()]
        choices = choices or [
            n for n, title in titles.items() if squash(wanted) in (squash(title), squash(names.get(n, title)))
        ]
    else:
        # A sheet's only column may well be another assignment's, so the name must be ours.
        ours = set(map(squash, known_as)) - {""}
        choices = [n for n, title in titles.items() if squash(names.get(n, title)) in ours] or unnamed
    if len(choices) != 1:
        listed = ", ".join(repr(titles[number]) for number in sorted({*names, *unnamed}) or titles)
        raise InputError(
            f"It is not clear which column of {sheet.path} is {assignment.name}'s. "
            f"Name it with --column. The sheet has: {listed}."
        )
    if squash(titles[choices[0]]) in (*IDENTITY, *GROUPS):
        raise InputError(
            f"The column {titles[choices[0]]!r} says who a row is about, so it cannot take grades."
        )
    return choices[0]


def _maximum(sheet: Sheet, column: int, first_student: int) -> str:
    is_canvas = lms_of(sheet) == "Canvas"
    if not is_canvas and (found := MAXIMUM_IN_TITLE.search(sheet.titles[column].strip())):
        return found[1]
    for row in sheet.body():
        # Canvas has this row in the user's language. No other above the students has a label.
        is_labelled = is_canvas and row < first_student and sheet.cell(row, _canvas_identity(sheet))
        if is_labelled or "pointspossible" in map(squash, sheet.rows[row]):
            return sheet.cell(row, [column])
    maximum = sheet.columns("maximumgrade")
    return next(filter(None, (sheet.cell(row, maximum) for row in sheet.body())), "")


def scale_factor(title: str, maximum: float | None, out_of: float, scale: bool | None) -> float:
    if scale and maximum is None:
        raise InputError(
            f"--scale needs the maximum of {title!r}, which the sheet does not give. "
            "Add it to the title, as in 'Grade (out of 100)'."
        )
    if maximum is None or scale is False or abs(maximum - out_of) <= 0.005:
        return 1
    differ = f"{title!r} is out of {maximum:g}, and the grades out of {out_of:g}."
    if min(maximum, out_of) <= 0:
        raise InputError(f"{differ} They cannot be scaled. Give --no-scale to write the scores as they are.")
    if not scale:
        raise InputError(
            f"{differ} Give --scale to convert the scores, or --no-scale to write them as they are."
        )
    return maximum / out_of


def _decimal_mark(sheet: Sheet, numbers: list[str]) -> str:
    """An LMS reads numbers as its user's language writes them, which the sheet's own numbers show."""
    marks = (found[1] for number in numbers if (found := re.search(r"\d([.,])\d+$", number)))
    return next(marks, "," if sheet.delimiter == ";" else ".")
