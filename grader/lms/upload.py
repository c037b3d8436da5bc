"""Fill one column of the instructor's own LMS sheet, and leave every other cell as it was."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, Protocol

from grader.errors import InputError
from grader.lms.matching import match
from grader.lms.roster import IDS, NAMES, lms_of, people
from grader.lms.sheet import NUMBER, Sheet, parse_number, squash
from grader.lms.student import Student
from grader.text import points

# The titles that Canvas, Brightspace and Blackboard give to an assignment's column.
GRADE_COLUMN = re.compile(
    r"(.*?)\s*(?:\(\d+\)|points grade(?:\s*<.*>)?|\[total pts:.*)", re.IGNORECASE | re.DOTALL
)
MAXIMUM_IN_TITLE = re.compile(r"(?:maxpoints:|total pts:(?: up to)?)\s*([\d.,]*\d)", re.IGNORECASE)


class Assignment(Protocol):
    name: str
    title: str
    max_score: float


class Grade(Protocol):
    score: float | None
    review: list[str]


class Filled(NamedTuple):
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
) -> Filled:
    lms, rows = lms_of(sheet), people(sheet)
    column = _column(sheet, assignment, wanted)
    matched = match(list(rows.values()), students)
    if not matched:
        raise InputError(
            f"Nobody in {sheet.path}, such as {next(iter(rows.values())).label}, matches a graded "
            f"student, such as {students[0].label}. Use this assignment's sheet, with its ids and names."
        )
    maximum_text = _maximum(sheet, column, min(rows))
    try:
        maximum = parse_number(maximum_text) if maximum_text else assignment.max_score
    except InputError as error:
        raise InputError(f"{sheet.path}, the maximum of {sheet.titles[column]!r}: {error}") from None
    if abs(maximum - assignment.max_score) > 0.005 and scale is None:
        raise InputError(
            f"{sheet.titles[column]!r} is out of {maximum:g}, and the grades out of "
            f"{assignment.max_score:g}. Give --scale to convert the scores, "
            "or --no-scale to write them as they are."
        )
    factor = maximum / assignment.max_score if scale and assignment.max_score else 1
    mark = _decimal_mark(sheet, [maximum_text, *(sheet.cell(row, [column]) for row in rows)])
    count, remarks = 0, defaultdict(list)
    for row, person in rows.items():
        student, old = matched.get(person.id), sheet.cell(row, [column])
        grade = grade_of(student) if student else None
        if grade is None or grade.score is None:
            cause = "needs review" if grade and grade.review else "no submission matches"
            remarks[f"Left as it was, {cause}"].append(person.label)
        elif old.upper() in ("EX", "N/A"):
            remarks["Left as it was, excused or not assigned"].append(person.label)
        else:
            score = round(grade.score * factor, 2)
            if lms == "Moodle" and score > maximum:
                score = maximum
                remarks["Cut to the maximum, since Moodle skips higher grades"].append(person.label)
            if old and not (NUMBER.fullmatch(old) and float(old.replace(",", ".")) == score):
                remarks["Replaced another grade"].append(f"{person.label}: {old} -> {points(score)}")
            cells = sheet.rows[row]
            cells += [""] * (column + 1 - len(cells))
            cells[column] = points(score).replace(".", mark)
            count += 1
    placed = {student.id for student in matched.values()}
    remarks["Not exported, since no one row is theirs"] = [
        s.label for s in students if s.work and s.id not in placed
    ]
    return Filled(sheet.titles[column], count, remarks)


def _column(sheet: Sheet, assignment: Assignment, wanted: str | None) -> int:
    titles = {number: title.strip() for number, title in enumerate(sheet.titles)}
    names = {n: found[1] for n, title in titles.items() if (found := GRADE_COLUMN.fullmatch(title))}
    names = names or {number: titles[number] for number in sheet.columns("grade", "score")}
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
        ours = {squash(assignment.name), squash(assignment.title), squash(assignment.name.partition("_")[0])}
        choices = [number for number, name in names.items() if len(names) == 1 or squash(name) in ours]
    if len(choices) != 1:
        listed = ", ".join(repr(titles[number]) for number in names or titles)
        raise InputError(f"Name the column of {sheet.path} to fill with --column, one of: {listed}.")
    if choices[0] in sheet.columns(*IDS, *NAMES):
        raise InputError(
            f"The column {titles[choices[0]]!r} says who a row is about, so it cannot take grades."
        )
    return choices[0]


def _maximum(sheet: Sheet, column: int, first_student: int) -> str:
    if found := MAXIMUM_IN_TITLE.search(sheet.titles[column]):
        return found[1]
    for row in sheet.body():
        if "pointspossible" in map(squash, sheet.rows[row][:3]):
            return sheet.cell(row, [column])
    return sheet.cell(first_student, sheet.columns("maximumgrade"))


def _decimal_mark(sheet: Sheet, numbers: list[str]) -> str:
    """An LMS reads numbers as its user's language writes them, which the sheet's own numbers show."""
    marks = (found[1] for number in numbers if (found := re.search(r"\d([.,])\d+$", number)))
    return next(marks, "," if sheet.delimiter == ";" else ".")
