"""Render self-contained HTML pages, and write each student's feedback page."""

import base64
import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import json
from msgspec.structs import replace

from grader.gradebook import Grade, Gradebook, Overview
from grader.gradebook.database import now
from grader.gradebook.marks import Mark
from grader.gradebook.policy import Policy
from grader.lms.student import Student
from grader.report.files import remove_drafts, writing
from grader.report.reveal import revealed
from grader.result import UNSETTLED, QuestionResult
from grader.text import counted, duration, points

if TYPE_CHECKING:
    from jinja2 import Environment

HTML = Path(__file__).with_name("html")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
STAMP = re.compile(rb"<!-- feedback (\w+) -->\s*$")


def outcome(question: QuestionResult) -> str:
    if question.status in UNSETTLED:
        return "needs_review"
    if question.status in ("passed", "not_attempted"):
        return question.status
    return "partial" if question.score else "failed"


def signed(value: float) -> str:
    return ("+" if value > 0 else "\N{MINUS SIGN}" if value else "") + points(abs(value))


def set_up(environment: "Environment") -> None:
    """For the templates here, whether they make a file or a page of the marking app."""
    import jinja2

    environment.autoescape = environment.trim_blocks = environment.lstrip_blocks = True
    environment.auto_reload, environment.undefined = False, jinja2.StrictUndefined
    environment.filters.update(points=points, signed=signed, duration=duration, counted=counted, runs=groupby)
    environment.globals.update(UNSETTLED=UNSETTLED, outcome=outcome)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


@cache
def _jinja() -> "Environment":
    import jinja2

    set_up(environment := jinja2.Environment(loader=jinja2.FileSystemLoader(HTML)))
    return environment


def result_parts(grade: Grade, late: Policy, for_staff: bool) -> list[str]:
    """The HTML of a student's total, then that of each question."""
    questions = grade.result.questions if grade.result else []
    parts = [_question(json.encode((q, grade.marks.get(q.id))), for_staff) for q in questions]
    return [_macros().total(grade, late), *parts]


@lru_cache(maxsize=512)  # most questions' results are the same for most of a class
def _question(encoded: bytes, for_staff: bool) -> str:
    return _macros().question(*json.decode(encoded, type=tuple[QuestionResult, Mark | None]), for_staff)


def _macros() -> Any:
    return _jinja().get_template("result.html").module


def policy(script: str = "") -> str:
    """What a page may use: its own styles, and that script."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return "style-src 'unsafe-inline'" + (f"; script-src 'sha256-{digest}'" if script else "")


def render(template: str, script: str = "", **context: object) -> str:
    return (
        _jinja().get_template(template).render(context, script=script, policy=policy(script), written=now())
    )


def write_page(path: Path, page: str) -> Path:
    with writing(path) as stream:
        stream.write(page.encode())
    return path


def feedback_path(folder: Path, assignment: str, student: str) -> Path:
    """Depends on this id alone, and differs from every other id's even where letter case is ignored."""
    stem = re.sub(r"[^a-z0-9_-]+", "-", student.lower())[:60].strip("-")
    if stem != student or not stem or WINDOWS_DEVICE.fullmatch(stem):
        stem = f"{stem or 'student'}~{hashlib.sha256(student.encode()).hexdigest()[:16]}"
    return folder / "feedback" / assignment / f"{stem}.html"


def for_student(grade: Grade, reveal: bool = False) -> Grade:
    result = grade.result and (revealed(grade.result) if reveal else grade.result.for_student())
    return replace(grade, result=result, review=[], adjustments=[])


def render_feedback(overview: Overview, shown: Grade, stamp: str = "") -> str:
    """`shown` is what `for_student` leaves of a grade."""
    parts = result_parts(shown, overview.policy, for_staff=False)
    return render(
        "feedback.html", title=overview.title or overview.name, grade=shown, parts=parts, stamp=stamp
    )


def write_feedback(folder: Path, overview: Overview, grades: Iterable[Grade]) -> list[Path]:
    """Bring each grade's page under `folder/feedback/` up to date, and return the paths of them all."""
    title, late = overview.title or overview.name, overview.policy
    layout = b"".join(path.read_bytes() for path in [Path(__file__), *sorted(HTML.iterdir())])
    common = hashlib.sha256(
        layout + f"{title} {late.due} {late.grace:g} {late.late_penalty:g}".encode()
    ).digest()
    paths = []
    for grade in grades:
        shown = for_student(grade)
        stamp = hashlib.sha256(common + json.encode(shown)).hexdigest()
        paths.append(path := feedback_path(folder, overview.name, grade.id))
        if _stamp(path) != stamp:
            write_page(path, render_feedback(overview, shown, stamp))
    return paths


def refresh_feedback(book: Gradebook, overview: Overview, students: Iterable[Student]) -> list[Grade]:
    """After staff have changed these students' grades, which the next `batch` then need not announce."""
    with book.transaction():  # so that no other change falls between a grade and its page
        students, term = list(students), book.term()
        grades = [book.grade(overview, student) for student in students]
        write_feedback(book.folder, overview, grades)
        for student in students if term.policy.slip_days else []:  # days may have moved between assignments
            for entry in term.standing_of(overview.name, student).entries:
                if entry.grade and (other := entry.column.overview) and other.name != overview.name:
                    write_feedback(book.folder, other, [entry.grade])
        book.note_reported(overview.name, {g.id: g.score_text for g in grades if g.result or not g.review})
    return grades


def remove_other_feedback(paths: list[Path]) -> None:
    """Given a whole class's pages, remove those that were written for students who are no longer in it."""
    if not paths:
        return
    remove_drafts(paths[0].parent)
    for path in set(paths[0].parent.glob("*.html")).difference(paths):
        if _stamp(path):
            path.unlink()


def _stamp(path: Path) -> str:
    """What the page was made from. It comes last, so a page that was cut short has none."""
    with suppress(OSError):
        if found := STAMP.search(path.read_bytes()[-100:]):
            return found[1].decode()
    return ""
