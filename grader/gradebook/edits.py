"""What a marker can do to a pile. Call these inside the transaction in which the pile was read."""

from msgspec import Struct
from msgspec.structs import replace

from grader.errors import InputError
from grader.gradebook import adjustments
from grader.gradebook.adjustments import Change
from grader.gradebook.database import Conflict
from grader.gradebook.marks import GIVEN, Adjustment, Kind, has_paragraphs_of
from grader.gradebook.piles import Entry, Pile
from grader.text import counted

REASON = "marked in the browser"


class Edit(Struct, forbid_unknown_fields=True):
    """One change to a mark, in the terms of an adjustment."""

    kind: Kind
    value: str
    part: str = ""
    quote: str = ""


def work_in(version: str) -> str:
    """The part of an entry's version that marking leaves as it is."""
    return version.partition("/")[2]


def check_version(pile: Pile, entry: Entry, seen: str) -> None:
    if seen == entry.version:
        return
    if work_in(seen) != work_in(entry.version):
        raise Conflict("The work or the question changed while you had it open.")
    history = sorted((old.number, old.author) for s in entry.students for old in pile.history[s.id])
    raise Conflict(f"{history[-1][1] if history else 'Someone'} changed this mark while you had it open.")


def revised(pile: Pile, entry: Entry, edit: Edit | None) -> list[Change]:
    """The marker has the answer before them, so whatever they leave of an outdated mark counts again."""
    kept = [
        Edit(old.kind, old.value, old.part, old.quote)
        for old in (entry.made if entry.mark.has_changed or entry.mark.doubt else [])
        if (old.kind != "item" or old.part in pile.rubric.items)
        and not (edit and (edit.kind, edit.part) == (old.kind, old.part))
    ]
    return _changes(pile, entry, kept, "kept after a change") + _changes(
        pile, entry, [edit] if edit else [], REASON
    )


def shared(pile: Pile, entry: Entry, group: list[Entry]) -> list[Change]:
    """The entry's items, score and comment, for each of the group. A comment of their own stays."""
    mark = entry.mark
    if mark.has_changed or mark.doubt or not (mark.has_points or mark.comment):
        raise InputError("Mark this answer first. Then the others can be given the same.")
    points = [Edit("item", GIVEN, item.id) for item in mark.items]
    if mark.score is not None:
        points.append(Edit("score", repr(mark.score)))
    changes = []
    for other in group:
        own = other.mark.comment
        comment = (
            [] if has_paragraphs_of(own, mark.comment) else [Edit("comment", f"{own}\n\n{mark.comment}")]
        )
        changes += _changes(pile, other, points + comment, "marked with a group")
    return changes


def _changes(pile: Pile, entry: Entry, edits: list[Edit], reason: str) -> list[Change]:
    return [
        (
            student,
            Adjustment(
                kind=edit.kind,
                question=pile.question,
                part=edit.part,
                value=_checked(pile, edit),
                quote=edit.quote,
                reason=reason,
                submission=student.fingerprint,
                out_of=pile.worth,
            ),
        )
        for student in entry.students
        for edit in edits
    ]


def _checked(pile: Pile, edit: Edit) -> str:
    kinds: tuple[Kind, ...] = ("item", "line") if edit.part else ("score", "comment")
    if edit.kind not in kinds:
        raise InputError(f"A mark has no {edit.kind!r} like that.")
    if not edit.value.strip():
        return ""
    if edit.kind != "item":
        kind: Kind = "score" if edit.kind == "score" else "comment"
        return adjustments.checked(pile.overview, kind, pile.question, edit.value)
    if edit.part not in pile.rubric.items:
        raise Conflict("That item was removed while you had it open.")
    return GIVEN


def undone(pile: Pile, first: int, last: int, author: str) -> list[Change]:
    """Put back what the author's adjustments with those numbers replaced."""
    changes = []
    for student in (student for entry in pile.entries for student in entry.students):
        history = pile.history[student.id]
        for made in (made for made in history if first <= made.number <= last and made.author == author):
            same = [other for other in history if other.key == made.key]
            if (same[-1].value, same[-1].submission) != (made.value, made.submission):
                raise Conflict(f"{same[-1].author} has changed that mark since, so it cannot be undone.")
            earlier = [other for other in same if other.number < made.number]
            changes.append(
                (student, replace(earlier[-1] if earlier else replace(made, value=""), reason="undo"))
            )
    return changes


def check_unused(pile: Pile, item: str) -> None:
    """Undoing the adding of an item must not take it from those who have been given it since."""
    given = [
        made for entry in pile.entries for made in entry.made if made.kind == "item" and made.part == item
    ]
    if given:
        markers = " and ".join(sorted({made.author for made in given}))
        raise Conflict(f"{markers} gave that item to {counted(len(given), 'answer')}, so it stays.")


def record(pile: Pile, changes: list[Change], author: str) -> list[Adjustment]:
    if pile.task.manual and any(made.kind == "item" and made.value for _, made in changes):
        pile.book.rubrics.fix_start(pile.overview.name, pile.question, author)
    return adjustments.store(pile.book, pile.overview, changes, author)
