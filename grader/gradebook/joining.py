"""A team that hands in once is marked once, even if a member is listed only later."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from grader.gradebook.marks import TEAMMATES, Adjustment, Key, in_force
from grader.gradebook.store import Gradebook
from grader.lms.student import Student
from grader.lms.teams import team


def for_newcomers(
    book: Gradebook,
    assignment: str,
    before: list[Student],
    after: list[Student],
    renamed: Mapping[str, Sequence[str]],
) -> dict[str, dict[Key, Adjustment]]:
    """By id, what each student who newly shares a team's work takes from those who had it before."""
    sharers: dict[Hashable, dict[str, Student]] = defaultdict(dict)
    for old in before:
        for key in _keys(old):
            sharers[key][old.id] = old
    found = {}
    for student in (student for student in after if student.group):
        earlier = {id: old for key in _keys(student) for id, old in sharers[key].items()}
        if earlier and not any(student.id in renamed.get(id, [id]) for id in earlier):
            found[student.id] = _shared([in_force(book.history(assignment, id)) for id in earlier])
    return found


def _keys(student: Student) -> Iterator[Hashable]:
    """The download's key for a team's work may change with its members."""
    for fingerprint in filter(None, (student.fingerprint, *student.same_work)):
        yield fingerprint, student.work
        if student.group:
            yield fingerprint, team(student.group)


def _shared(members: list[dict[Key, Adjustment]]) -> dict[Key, Adjustment]:
    """What all of them have. Points that only some have may or may not be the team's, so need review."""
    shared = {}
    for key, made in (item for member in members for item in member.items()):
        is_common = all(key in member and member[key].value == made.value for member in members)
        made = replace(made, reason=f"{made.reason} (the team's)")
        if is_common and made.kind != "excused":
            shared[key] = made
        elif made.kind in ("score", "item"):
            shared[key] = replace(made, submission=TEAMMATES, answer="")
    return shared


def give(book: Gradebook, assignment: str, shares: Mapping[str, Mapping[Key, Adjustment]]) -> list[str]:
    """What is a newcomer's own stays. Returns the ids of those who took anything."""
    rows = []
    for id, shared in shares.items():
        own = in_force(book.history(assignment, id))
        rows += [(id, made) for key, made in shared.items() if key not in own]
    book.adjust(assignment, rows)
    return list(dict.fromkeys(id for id, _ in rows))
