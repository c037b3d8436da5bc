"""Check what staff ask for, and turn it into adjustments."""

import getpass
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from grader.errors import InputError
from grader.gradebook.grades import Adjustment, Kind, Overview, in_force
from grader.gradebook.store import Gradebook
from grader.lms.matching import finder
from grader.lms.roster import FIRST_NAMES, IDS, LAST_NAMES, NAMES
from grader.lms.sheet import Sheet, parse_number, read_sheet, squash
from grader.lms.student import Student
from grader.lms.times import parse_time

KINDS: tuple[Kind, ...] = get_args(Kind)
WITHDRAW = "none"
QUESTION_TITLE = re.compile(r"question|problem|exercise|(q|qn|qid|part|task|item)(id|no|number|name)?$")
Change = tuple[Student, Adjustment]


def requested(
    overview: Overview, student: Student, question: str, values: Mapping[Kind, str], reason: str
) -> list[Change]:
    if not reason.strip():
        raise InputError("An adjustment needs a reason: give --reason.")
    question = question and _question(overview, question)
    changes = []
    for kind, text in values.items():
        if question and kind not in ("score", "comment"):
            raise InputError(f"{kind!r} applies to the whole submission, so it takes no question.")
        withdrawn = text.strip().lower() in ("", WITHDRAW)
        adjustment = Adjustment(
            kind=kind,
            question=question,
            value="" if withdrawn else _checked(overview, kind, question, text),
            reason=reason,
            submission=student.fingerprint,
            out_of=overview.points.get(question, overview.max_score),
        )
        changes.append((student, adjustment))
    return changes


def _question(overview: Overview, wanted: str) -> str:
    matches = (
        [wanted]
        if wanted in overview.points
        else [id for id in overview.points if squash(id) == squash(wanted)]
    )
    if len(matches) != 1:
        raise InputError(f"No question is called {wanted!r}. Choose from: {', '.join(overview.points)}.")
    return matches[0]


def _checked(overview: Overview, kind: Kind, question: str, text: str) -> str:
    if kind == "comment":
        return text.strip().replace("\r\n", "\n")
    if kind in ("due", "submitted"):
        if kind == "due" and not overview.policy.due:
            raise InputError("The assignment has no due date yet. Set one with `grader batch --due`.")
        return parse_time(text).isoformat(" ")
    points, most = parse_number(text), overview.points.get(question, round(sum(overview.points.values()), 6))
    least = -most if kind == "bonus" else 0
    if not least <= points <= most:
        raise InputError(f"The {kind} must be from {least:g} to {most:g}, not {text}.")
    return f"{points + 0:.10g}"


def from_sheet(
    overview: Overview, students: list[Student], path: Path, question: str, reason: str
) -> list[Change]:
    """A blank cell changes nothing. `question` and `reason` serve the rows that have none."""
    who = (*IDS, "student", *NAMES)
    known = (*who, "question", "reason", *KINDS)
    sheet, find = read_sheet(path, known, who), finder(students)
    columns = {title: sheet.columns(title) for title in ("question", "reason", *KINDS)}
    if not any(columns[kind] for kind in KINDS):
        raise InputError(f"{path} needs at least one of these columns: {', '.join(KINDS)}.")
    absent = [title for title in columns if not columns[title]]
    sets_totals = bool(columns["score"]) and "question" in absent and not question
    for number, title in enumerate(sheet.titles):
        if squash(title) in ("", "section", "group", *known, *FIRST_NAMES, *LAST_NAMES):
            continue
        # Staff's own columns are passed over, unless that would lose marks or take them for totals.
        is_misspelt = get_close_matches(squash(title), absent, cutoff=0.75)
        if is_misspelt or (sets_totals and _is_about_questions(overview, sheet, number)):
            raise InputError(
                f"{path} has a column {title!r}. Remove it, or call it one of: {', '.join(absent)}."
            )
    columns_of_student = sheet.columns(*who)
    changes: dict[tuple[str, Kind, str], Change] = {}
    for row in sheet.body():
        with sheet.at(row):
            cells = {title: sheet.cell(row, found) for title, found in columns.items()}
            if not (values := {kind: cells[kind] for kind in KINDS if cells[kind]}):
                continue
            student = find(sheet.cell(row, columns_of_student))
            about, why = cells["question"] or question, cells["reason"] or reason
            for _, new in requested(overview, student, about, values, why):
                _, first = changes.setdefault((student.id, new.kind, new.question), (student, new))
                if first.value != new.value:
                    raise InputError(f"An earlier row gives {student.label} another {new.kind}.")
    return list(changes.values())


def _is_about_questions(overview: Overview, sheet: Sheet, column: int) -> bool:
    texts = {squash(sheet.cell(row, [column])) for row in (sheet.header, *sheet.body())}
    return bool(
        QUESTION_TITLE.match(squash(sheet.titles[column])) or texts & set(map(squash, overview.points))
    )


def moved(book: Gradebook, overview: Overview, old: str, new: str, reason: str) -> Iterator[Change]:
    """Carry the adjustments of a question over to its new id, or withdraw them."""
    new = "" if new == WITHDRAW else _question(overview, new)
    reason = reason or (f"{old} is now {new}" if new else f"{old} was removed")
    for student in book.students(overview.name):
        current = in_force(book.history(overview.name, student.id))
        for (kind, question), adjustment in current.items():
            if question and question == old != new:
                yield student, replace(adjustment, value="", reason=reason)
                if new and (kind, new) not in current:
                    yield student, replace(adjustment, question=new, reason=f"{adjustment.reason} ({reason})")


def store(book: Gradebook, overview: Overview, changes: list[Change]) -> list[Change]:
    """Sign and store them, all or none. Returns those that were not in force already."""
    at, new = f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC", []
    try:
        author = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        author = ""
    with book.transaction():
        for student, adjustment in changes:
            current = in_force(book.history(overview.name, student.id)).get(
                (adjustment.kind, adjustment.question)
            )
            if replace(current, author="", at="") != adjustment if current else adjustment.value:
                new.append((student, replace(adjustment, author=author, at=at)))
        book.adjust(overview.name, [(student.id, adjustment) for student, adjustment in new])
    return new
