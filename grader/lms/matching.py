"""Which person in a roster or sheet handed in which work."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import TypeVar

from msgspec.structs import replace

from grader.errors import InputError
from grader.lms.sheet import squash
from grader.lms.student import Student
from grader.lms.teams import Team, Teams, letters, team

# Their downloads and sheets share an id, which means nothing anywhere else.
OWN_IDS = ("Canvas", "Moodle")
Key = TypeVar("Key")
Check = Callable[[Student, Student, str], bool]  # given a row, a student, and the key that they share


def loosely(id: str) -> str:
    """An id as it is after a spreadsheet has taken it for a number, or a person has typed it."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", id)
    return number[1] if number else id.casefold()


def _words(name: str) -> list[str]:
    return [word for part in re.split(r"[\s,_-]+", name) if (word := squash(part))]


def _spellings(person: Student) -> set[str]:
    """The name, starting from each of its words. Some Brightspace sites put the user name first."""
    words = _words(person.name)
    names = {squash(" ".join(words[start:] + words[:start])) for start in range(len(words))}
    return names | {squash(id) + name for id in (person.id, *person.aliases) for name in names}


def _own_id(person: Student) -> list[str]:
    return [f"{person.lms} {loosely(person.id)}"] if person.lms in OWN_IDS else []


def _ids(person: Student) -> list[str]:
    return [person.id, *person.aliases]


def _loose_ids(person: Student) -> list[str]:
    return [loosely(id) for id in _ids(person)]


def names_agree(row: Student, student: Student, least: int = 2) -> bool:
    """In at least this many words. Classmates often share one."""
    name, words = squash(student.name), _words(row.name)
    return name in _spellings(row) or sum(len(word) > 1 and word in name for word in words) >= least


def _is_internal(person: Student, id: str, systems: tuple[str, ...]) -> bool:
    return person.lms in systems and id in (person.id, loosely(person.id))


def _same_id(row: Student, student: Student, id: str) -> bool:
    """An LMS's internal number can be, by chance, the university's number for someone else."""
    if row.lms == student.lms in OWN_IDS:
        return False
    theirs = _is_internal(student, id, (*OWN_IDS, "Brightspace"))
    if id.isdigit() and row.name and student.name:
        return names_agree(row, student, 2 if theirs or _is_internal(row, id, OWN_IDS) else 1)
    return not (theirs and row.lms)


def _unique(everyone: list[Student], keys: Callable[[Student], Iterable[Key]]) -> dict[Key, Student]:
    pairs = [(key, person) for person in everyone for key in set(keys(person)) if key]
    counts = Counter(key for key, _ in pairs)
    return {key: person for key, person in pairs if counts[key] == 1}


def _has_participant_numbers(rows: list[Student], students: list[Student]) -> bool:
    """Whether a Moodle download is numbered by student, and not by team. The names beside them show it."""
    named = {key: row for row in rows for key in _own_id(row) if row.lms == "Moodle" and row.name}
    pairs = [(named[key], student) for student in students for key in _own_id(student) if key in named]
    agreeing = sum(student.name == "Participant" or names_agree(row, student) for row, student in pairs)
    return 2 * agreeing >= len(pairs)


def match(rows: list[Student], students: list[Student]) -> dict[str, Student]:
    """Each row's student, by row id. Stronger evidence goes first. What fits two counts for neither."""
    if not (rows and students):
        return {}
    rows = list({row.id: row for row in rows}.values())
    teams = Teams(rows)
    by_id = {student.id: student for student in students}
    matched: dict[str, Student] = {}

    has_participants = _has_participant_numbers(rows, students)

    def same_own_id(row: Student, student: Student, _: str) -> bool:
        # A team's folder in Moodle has the team's number, which may also be some participant's.
        if row.lms != "Moodle" or (has_participants and not row.group):
            return True
        return not teams.of(student) and (not row.name or names_agree(row, student))

    def same_name(row: Student, student: Student, _: str) -> bool:
        has_better_id = student.lms in ("Gradescope", "Blackboard") and row.id != row.name
        return not has_better_id and not row.lms == student.lms in OWN_IDS

    def pair(listed: dict[str, Student], found: dict[str, Student], same: Check) -> None:
        pairs = {
            (row.id, found[key].id)
            for key, row in listed.items()
            if key in found and same(row, found[key], key)
        }
        row_counts = Counter([*(row for row, _ in pairs), *matched])
        counts = Counter([*(id for _, id in pairs), *(student.id for student in matched.values())])
        matched.update({row: by_id[id] for row, id in pairs if row_counts[row] == counts[id] == 1})

    for keys, same in ((_own_id, same_own_id), (_ids, _same_id), (_loose_ids, _same_id)):
        pair(_unique(rows, keys), _unique(students, keys), same)
    pair(
        _unique(rows, _spellings),
        _unique(students, lambda student: [squash(student.name or student.id)]),
        same_name,
    )

    # An LMS may file a team's work under one member's id. A folder with a student's id is theirs alone.
    alone = {student.id for student in matched.values() if not student.lms}
    uploaders = {matched[row.id].id: row for row in rows if row.id in matched}
    shared = [student for student in students if student.id not in alone]
    team_work = _unique(shared, lambda student: [teams.of(student, uploaders.get(student.id))])
    return {row.id: team_work[team(row.group)] for row in rows if team(row.group) in team_work} | matched


def _is_teams(work: Student, row: Student) -> bool:
    return bool(row.group) and letters(work.name or work.id) == letters(row.group)


def class_list(roster: list[Student], handed_in: list[Student]) -> list[Student]:
    """Everyone on the roster, with their work if they have any, and whoever else handed in."""
    matched = match(roster, handed_in)
    sharers = Counter(student.id for student in matched.values())
    everyone = {student.id: replace(student) for student in handed_in if student.id not in sharers}
    rows = {row.id: row for row in roster}
    # One person's work keeps the download's id. A team's members, and those with no work, have the roster's.
    own = {row for row, work in matched.items() if sharers[work.id] == 1 and not _is_teams(work, rows[row])}
    taken = {*everyone, *(matched[row].id for row in own)}
    for row in rows.values():
        student = matched.get(row.id)
        if student and row.id in own:
            person = replace(student, name=row.name or student.name)
        else:
            id = f"{row.id} (roster)" if row.id in taken else row.id
            person = replace(student or row, id=id, name=row.name, lms=row.lms, aliases=[], group=row.group)
        person.aliases = [id for id in dict.fromkeys([*_ids(row), *person.aliases]) if id != person.id]
        person.roster_id = row.id
        person.submitted_at = student.submitted_at if student else None
        person.course_id = row.course_id
        person.take_terms(row)
        everyone[person.id] = person
    return sorted(everyone.values(), key=lambda person: person.id)


class Finder:
    """Looks up whom staff mean by an id, an alias or a name."""

    def __init__(self, students: list[Student]) -> None:
        self._ids = [student.id for student in students]
        self._indexes: list[dict[str, list[Student]]] = [defaultdict(list) for _ in range(3)]
        self._teams: dict[Team, list[Student]] = defaultdict(list)
        for student in students:
            # An LMS's number may be the university's number for someone else, so it does not come first.
            exact = {student.id, student.label} - (
                {student.id} if student.lms and student.id.isdigit() else set()
            )
            for index, keys in zip(
                self._indexes, (exact, _loose_ids(student), _spellings(student)), strict=True
            ):
                for key in set(keys):
                    index[key].append(student)
            if student.group:
                self._teams[team(student.group)].append(student)

    def candidates(self, text: str) -> list[Student]:
        keys = text, loosely(text.removeprefix("#")), squash(text)
        return next((index[key] for index, key in zip(self._indexes, keys, strict=True) if key in index), [])

    def members(self, text: str) -> list[Student]:
        """Of the team with this name, unless a student has it."""
        return [] if self.candidates(text) else self._teams.get(team(text), [])

    def __call__(self, text: str, *others: str) -> Student:
        """The one student whom all of these fit. One that fits nobody is passed over."""
        named = {each: found for each in (text, *others) if (found := self.candidates(each))}
        if not named:
            raise InputError(f"No student is called {text!r}. {self._advice(text)}")
        first, *rest = named.values()
        common = [student for student in first if all(student in found for found in rest)]
        if len(common) == 1:
            return common[0]
        if common:
            raise InputError(f"{next(iter(named))!r} could be {_either(common)}. Give one of those in full.")
        meanings = ", and ".join(f"{each!r} is {_either(found)}" for each, found in named.items())
        raise InputError(f"It names different students: {meanings}. Rename any column that is your own.")

    def _advice(self, text: str) -> str:
        if members := self.members(text):
            ids = ", ".join(student.id for student in members)
            return f"It is a team: name one of {ids}."
        guesses = [f"Did you mean {id}?" for id in get_close_matches(text, self._ids, 1)]
        return " ".join([*guesses, "For missing work, give `grader batch` a --roster."])


def _either(students: list[Student]) -> str:
    return " or ".join(student.label for student in students)
