"""The page on which one question is marked, and what it asks of the app."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, get_args

import msgspec
from flask import Blueprint, Response, abort, g, jsonify, render_template, request
from msgspec import Struct

from grader.errors import InputError
from grader.gradebook import edits
from grader.gradebook.adjustments import Change
from grader.gradebook.answers import suffix
from grader.gradebook.markers import Seat
from grader.gradebook.marks import is_open, marked
from grader.gradebook.piles import Entry, Likeness, Pile
from grader.gradebook.rubrics import FULL_MARKS, START, ZERO, Item
from grader.lms.sheet import parse_number
from grader.lms.student import Student
from grader.marking import prose, reading
from grader.marking.access import site, take_turn
from grader.marking.views import pile_of
from grader.report.pages import refresh_feedback

routes = Blueprint("marking", __name__)
routes.before_request(take_turn)
QUESTION = "/assignments/<assignment>/questions/<question>"


class Asking(Struct, kw_only=True):
    """What every request of the page says."""

    tab: str
    key: str = ""  # of the answer that is open
    version: str = ""  # of that answer, as the page shows it
    names: bool = False

    @property
    def seat(self) -> Seat:
        return Seat(g.marker, self.tab)


class Marking(Asking):
    edit: edits.Edit | None = None  # none keeps an outdated mark as it is


class Sharing(Asking, kw_only=True):
    likeness: Likeness
    keys: list[str]  # of the group, as the page counted it


class Undoing(Asking, kw_only=True):
    first: int
    last: int


class RubricEditing(Asking, kw_only=True):
    item: str = ""
    text: str
    points: str = ""
    seen: int = 0
    is_undo: bool = False


T = TypeVar("T", bound=Asking)


def _asked(shape: type[T]) -> T:
    return msgspec.json.decode(request.data, type=shape)


def _entry(pile: Pile, key: str) -> Entry:
    return pile.find(key) or abort(404, "That student has no graded work here.")


def _reply(pile: Pile, entry: Entry, asked: Asking, whole: bool = False, **more: object) -> Response:
    """The panel with the mark, and the answer too if it is wanted or has changed."""
    work = reading.Work(pile, entry.students[0].fingerprint)
    disguised = str if asked.names else work.disguise()
    question, mark = marked(work.question, entry.mark) if work.question else (None, entry.mark)
    context: dict[str, Any] = {
        "pile": pile,
        "entry": entry,
        "work": work,
        "mark": mark,
        "score": question.score if question and not is_open(question) else None,
        "needs_score": not pile.task.manual and entry.traits.is_open,
        "given": Counter(item.id for other in pile.entries for item in other.mark.items),
        "names": asked.names,
        "disguised": disguised,
        "holder": pile.open_elsewhere(asked.seat).get(entry.work),
        "groups": {likeness: pile.group(entry, likeness, asked.seat) for likeness in get_args(Likeness)},
    }
    if whole or edits.work_in(asked.version) != edits.work_in(entry.version):
        old = reading.earlier(pile, entry)
        more["answer"] = render_template(
            "answer.html",
            **context,
            old=old,
            changes=old and reading.changes(old, work),
        )
    return jsonify(
        key=entry.key, version=entry.version, panel=render_template("panel.html", **context), **more
    )


@routes.get(QUESTION)
def page(assignment: str, question: str) -> str:
    pile = pile_of(assignment, question)
    return render_template(
        "marking.html", overview=pile.overview, pile=pile, prompt=prose.markdown(pile.task.prompt)
    )


@routes.get(f"{QUESTION}/answers")
def answers(assignment: str, question: str) -> str:
    pile, item, like = pile_of(assignment, question), request.args.get("item"), request.args.get("like")
    entries, title = pile.entries, "All answers"
    if item:
        entries = [entry for entry in entries if any(given.id == item for given in entry.mark.items)]
        title = f"Given “{pile.rubric.name(item)}”"
    if like:
        likeness: Likeness = "identical" if request.args.get("by") == "identical" else "behaviour"
        example = _entry(pile, like)
        entries = [example, *pile.alike(example, likeness)]
        title = "Identical answers" if likeness == "identical" else "Answers that fail in the same way"
    return render_template(
        "answers.html",
        overview=pile.overview,
        pile=pile,
        entries=entries,
        title=title,
        names="names" in request.args,
        taken=pile.open_elsewhere(Seat("", "")),
    )


@routes.get(f"{QUESTION}/answers/<key>/files/<int:place>")
def file(assignment: str, question: str, key: str, place: int) -> str:
    pile = pile_of(assignment, question)
    work = reading.Work(pile, _entry(pile, key).students[0].fingerprint)
    if place >= len(work.files):
        abort(404, "There is no such file.")
    return render_template("file.html", shown=work.file(place))


def _claim(pile: Pile, entry: Entry | None, seat: Seat) -> None:
    # The same marker's claim may be that of a page which is being reloaded.
    if entry and pile.open_elsewhere(seat).get(entry.work, seat.marker) == seat.marker:
        g.book.markers.claim(pile.overview.name, pile.question, entry.work, seat)
    else:
        g.book.markers.release(seat)


def _draw_ahead(pile: Pile, entries: list[Entry | None]) -> None:
    for entry in filter(None, entries):
        parts = reading.Work(pile, entry.students[0].fingerprint).answer.parts
        if document := next((part.data for part in parts if part.kind == "pdf"), None):
            site().pdfs.pages(document, 0)


@routes.post(f"{QUESTION}/<any(open, next):which>")
def show(assignment: str, question: str, which: str) -> Response:
    asked = _asked(Asking)
    with g.book.transaction():  # so that no two markers are given the same answer
        pile = pile_of(assignment, question)
        entry = pile.next(asked.key, asked.seat) if which == "next" else _entry(pile, asked.key)
        _claim(pile, entry, asked.seat)
    if not entry:
        return jsonify(key="", version="", panel="", answer=render_template("done.html", pile=pile))
    if suffix(pile.task.file) == ".pdf":
        _draw_ahead(pile, [entry, pile.next(entry.key, asked.seat)])
    is_last = which == "next" and entry.key == asked.key
    return _reply(pile, entry, asked, whole=True, news="No other answer is waiting." if is_last else "")


@routes.post(f"{QUESTION}/<any(hold, leave):which>")
def hold(assignment: str, question: str, which: str) -> Response:
    asked = _asked(Asking)
    with g.book.transaction():
        pile = pile_of(assignment, question)
        _claim(pile, pile.find(asked.key) if which == "hold" else None, asked.seat)
    return jsonify({})


def _publish(pile: Pile, students: Iterable[Student]) -> str:
    """The change is stored by now, so a failure here is a warning and no refusal."""
    try:
        refresh_feedback(g.book, pile.overview, students)
    except InputError as error:
        return f"Stored, but the feedback is out of date until you run `grader report`. {error}"
    return ""


def _change(
    assignment: str, question: str, asked: Asking, wanted: Callable[[Pile, Entry], list[Change]]
) -> Response:
    with g.book.transaction():
        pile = pile_of(assignment, question)
        before = _entry(pile, asked.key)
        changes = wanted(pile, before)
        made = edits.record(pile, changes, g.marker)
    students = {student.id: student for student, _ in changes}
    pile.reread(students.values())
    warning = _publish(pile, students.values())
    entry = _entry(pile, asked.key)
    undo = {"first": made[0].number, "last": made[-1].number} if made else None
    whole = before.mark.has_changed != entry.mark.has_changed
    return _reply(pile, entry, asked, whole, undo=undo, students=len(students), warning=warning)


@routes.post(f"{QUESTION}/mark")
def mark(assignment: str, question: str) -> Response:
    asked = _asked(Marking)

    def wanted(pile: Pile, entry: Entry) -> list[Change]:
        edits.check_version(pile, entry, asked.version)
        return edits.revised(pile, entry, asked.edit)

    return _change(assignment, question, asked, wanted)


@routes.post(f"{QUESTION}/share")
def share(assignment: str, question: str) -> Response:
    asked = _asked(Sharing)

    def wanted(pile: Pile, entry: Entry) -> list[Change]:
        edits.check_version(pile, entry, asked.version)
        counted, group = set(asked.keys), pile.group(entry, asked.likeness, asked.seat)
        return edits.shared(pile, entry, [other for other in group if other.key in counted])

    return _change(assignment, question, asked, wanted)


@routes.post(f"{QUESTION}/undo")
def undo(assignment: str, question: str) -> Response:
    asked = _asked(Undoing)
    return _change(
        assignment, question, asked, lambda pile, _: edits.undone(pile, asked.first, asked.last, g.marker)
    )


@routes.post(f"{QUESTION}/rubric")
def rubric(assignment: str, question: str) -> Response:
    """Add, change or remove an item, and so the score of everyone who has it."""
    asked = _asked(RubricEditing)
    if (
        asked.text not in (ZERO, FULL_MARKS)
        if asked.item == START
        else not (asked.item or asked.text.strip())
    ):
        raise InputError("An item needs some text.")
    item = Item(asked.item, asked.text, parse_number(asked.points.strip() or "0"))
    with g.book.transaction():
        pile = pile_of(assignment, question)
        if asked.is_undo and not asked.text:
            edits.check_unused(pile, asked.item)
        edit = g.book.rubrics.edit(assignment, question, item, asked.seen, g.marker)
    pile.reread([])
    holders = [
        e for e in pile.entries if any(m.kind == "item" and edit.item in (m.part, START) for m in e.made)
    ]
    warning = _publish(pile, [student for entry in holders for student in entry.students])
    return _reply(pile, _entry(pile, asked.key), asked, item=edit.item, number=edit.number, warning=warning)
