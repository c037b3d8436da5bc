"""Check what staff ask for, and turn it into adjustments."""

import getpass
import re
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from grader.errors import InputError
from grader.gradebook.database import Conflict, now
from grader.gradebook.grades import Overview
from grader.gradebook.marks import Adjustment, Kind, has_paragraphs_of, in_force
from grader.gradebook.store import Gradebook
from grader.lms.roster import FIRST_NAMES, LAST_NAMES
from grader.lms.sheet import Sheet, parse_number, read_sheet, squash
from grader.lms.student import Student
from grader.lms.subjects import WHO, Subjects
from grader.lms.times import parse_time

KINDS: tuple[Kind, ...] = ("score", "bonus", "comment", "due", "submitted", "excused")  # `adjust` takes these
CONFLICTS_SHOWN = 20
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
            value="" if withdrawn else checked(overview, kind, question, text),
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


def checked(overview: Overview, kind: Kind, question: str, text: str) -> str:
    if kind == "comment":
        return text.strip().replace("\r\n", "\n")
    if kind == "excused":
        if (answer := text.strip().lower()) not in ("yes", "no"):
            raise InputError(f"Whether a student is excused is yes, no or {WITHDRAW}, not {text!r}.")
        return answer
    if kind in ("due", "submitted"):
        if kind == "due" and not overview.policy.due:
            raise InputError(
                "The assignment has no due date yet. Set one in course.toml, or with `grader batch --due`."
            )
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
    known = (*WHO, "question", "reason", *KINDS)
    sheet = read_sheet(path, known, WHO)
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
    subjects = Subjects(sheet, students)
    last_row = max(sheet.body(), default=0)
    changes: dict[tuple[str, Kind, str], Change] = {}
    for row in sheet.body():
        with sheet.at(row):
            cells = {title: sheet.cell(row, found) for title, found in columns.items()}
            if not (values := {kind: cells[kind] for kind in KINDS if cells[kind]}):
                continue
            if row == last_row and subjects.is_total(row):
                continue
            about, why = cells["question"] or question, cells["reason"] or reason
            asked = (requested(overview, student, about, values, why) for student in subjects.of(row))
            for student, new in chain.from_iterable(asked):
                _, first = changes.setdefault((student.id, new.kind, new.question), (student, new))
                if first.value != new.value:
                    raise InputError(f"An earlier row gives {student.label} another {new.kind}.")
    return list(changes.values())


def _is_about_questions(overview: Overview, sheet: Sheet, column: int) -> bool:
    texts = {squash(sheet.cell(row, [column])) for row in (sheet.header, *sheet.body())}
    return bool(
        QUESTION_TITLE.match(squash(sheet.titles[column])) or texts & set(map(squash, overview.points))
    )


def refuse_conflicts(book: Gradebook, overview: Overview, changes: list[Change]) -> None:
    """Whoever filled in a sheet may not have seen the earlier decisions, so it replaces none unasked."""
    conflicts = []
    for student, new in changes:
        answers = book.originals.answers_of(overview.name, student.fingerprint)
        current = {
            key: old
            for key, old in in_force(book.history(overview.name, student.id)).items()
            if old.kind == "comment" or not old.is_of_other_work(student, answers.get(old.question))
        }
        if new.key in current and current[new.key].value == new.value:
            continue
        if old := next((old for old in current.values() if _is_lost(old, new)), None):
            what = f"{old.question} {'score' if old.kind == 'item' else old.kind}".strip()
            was = "rubric items" if old.kind == "item" else repr(old.value)
            final = " as the final score" if _is_final_score(new) else ""
            conflicts.append(
                f"  {student.label}, {what}: {was} from {old.author} ({old.at}); "
                f"the sheet has {new.value or WITHDRAW!r}{final}"
            )
    if conflicts:
        if len(conflicts) > CONFLICTS_SHOWN:
            conflicts[CONFLICTS_SHOWN:] = [f"  and {len(conflicts) - CONFLICTS_SHOWN:,} more"]
        advice = "Nothing was recorded. Change those rows, or give --replace."
        raise Conflict("\n".join(["The sheet would replace earlier decisions:", *conflicts, advice]))


def _is_final_score(made: Adjustment) -> bool:
    return made.kind == "score" and not made.question and bool(made.value)


def _is_lost(old: Adjustment, new: Adjustment) -> bool:
    if old.key == new.key:
        return not (new.kind == "comment" and has_paragraphs_of(new.value, old.value))
    if _is_final_score(new):
        return old.kind in ("item", "score", "bonus")
    return (old.kind, new.kind) == ("item", "score") and old.question == new.question and bool(new.value)


def move(book: Gradebook, overview: Overview, old: str, new: str, reason: str) -> list[Change]:
    """Move a question's rubric to its new id. Returns the changes that move or withdraw its marks."""
    new = "" if new == WITHDRAW else _question(overview, new)
    reason = reason or (f"{old} is now {new}" if new else f"{old} was removed")
    if not old or old == new:
        return []
    if new:
        book.rubrics.move(overview.name, old, new)
    changes = []
    for student in book.students(overview.name):
        current = in_force(book.history(overview.name, student.id))
        for made in (made for made in current.values() if made.question == old):
            changes.append((student, replace(made, value="", reason=reason)))
            if new and (made.kind, new, made.part) not in current:
                changes.append((student, replace(made, question=new, reason=f"{made.reason} ({reason})")))
    return changes


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "staff"


def store(book: Gradebook, overview: Overview, changes: list[Change], author: str) -> list[Adjustment]:
    """Sign and store them, all or none. Returns those that were not in force already."""
    new = []
    with book.transaction():
        for student, made in changes:
            if not made.answer and student.handed_in(made.submission):
                answers = book.originals.answers_of(overview.name, student.fingerprint)
                made = replace(made, answer=answers.get(made.question, ""))
            made = replace(made, author=author, at=now(), number=0)
            current = in_force(book.history(overview.name, student.id)).get(made.key)
            if replace(current, author=author, at=made.at, number=0) != made if current else made.value:
                new.append((student.id, made))
        return book.adjust(overview.name, new)
