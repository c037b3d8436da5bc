"""Whom each row of a sheet of marks is about. Every cell that names someone must agree."""

from grader.errors import InputError
from grader.lms.matching import Finder, names_agree
from grader.lms.roster import FIRST_NAMES, IDS, LAST_NAMES, NAMES
from grader.lms.sheet import Sheet, squash
from grader.lms.student import Student

WHO = tuple(dict.fromkeys(("student", *IDS, *NAMES)))
FULL_NAME = -1  # in place of a column: the first and last names, joined


class Subjects:
    def __init__(self, sheet: Sheet, students: list[Student]) -> None:
        self._sheet, self._find = sheet, Finder(students)
        self._columns, self._names = sheet.columns(*WHO), {*sheet.columns(*NAMES), FULL_NAME}
        self._name_parts = sheet.columns(*FIRST_NAMES), sheet.columns(*LAST_NAMES)
        # A column that names nobody holds ids that the gradebook was never given.
        self._known = {
            column
            for row in sheet.body()
            for column, text in self._cells(row).items()
            if self._find.candidates(text)
        }

    def _cells(self, row: int) -> dict[int, str]:
        cells = {column: self._sheet.cell(row, [column]) for column in self._columns}
        cells[FULL_NAME] = " ".join(self._sheet.cell(row, part) for part in self._name_parts).strip()
        return {column: text for column, text in cells.items() if text}

    def is_total(self, row: int) -> bool:
        return "total" in map(squash, self._cells(row).values())

    def of(self, row: int) -> list[Student]:
        """One student, or a team's members."""
        cells = self._cells(row)
        texts = list(cells.values()) or [""]
        if len(texts) == 1 and (members := self._find.members(texts[0])):
            return members
        student = self._find(*texts)
        for column, text in cells.items():
            should_fit = column in self._known or (column in self._names and student.name)
            fits = self._find.candidates(text) or names_agree(Student(id=text, name=text), student, 1)
            if should_fit and not fits:
                raise InputError(
                    f"No student is called {text!r}, though another cell names {student.label}. "
                    "Correct the row, or rename any column that is your own."
                )
        return [student]
