"""Make one submission of a student's attempts. Many hand in again only the file that they changed."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from grader.lms.student import Attempt, Student
from grader.lms.work import CODE, DOCUMENTS, PACKED, suffix
from grader.submission.model import Submission

Wanted = Mapping[str, Sequence[str]]  # each question's file, manual ones too, and the names that it defines
COPY_MARK = re.compile(r"(?: ?\(\d+\)|-\d+)(?=\.)")  # as a browser or Canvas adds to a name that is taken
ANY_COPY = r"(?:copy of )?{stem}(?:[ _-]*(?:\(\d+\)|\d+(?!\d)|copy))*"
NAMED = 8
T = TypeVar("T")


def with_attempts(student: Student, attempts: Iterable[Attempt], wanted: Wanted) -> Student:
    """The student, with the fingerprint and time of what these attempts come to."""
    ordered = sorted(attempts, key=lambda attempt: attempt.moment.rank, reverse=True)
    each = ascii([(attempt.fingerprint, attempt.moment.rank) for attempt in ordered])
    return replace(
        student,
        attempts=ordered,
        fingerprint=ordered[0].fingerprint
        if len(ordered) == 1
        else hashlib.sha256(each.encode()).hexdigest(),
        submitted_at=_counted(ordered, wanted)[0].moment.time,
    )


def _counted(attempts: list[Attempt], wanted: Wanted) -> list[Attempt]:
    """If no question asks for a document, a report is not a new attempt, and cannot make the work late."""
    if DOCUMENTS & set(map(suffix, wanted)):
        return attempts
    return [attempt for attempt in attempts if not attempt.is_only_documents] or attempts


def merge(attempts: list[Attempt], read: Callable[[Attempt], Submission], wanted: Wanted) -> Submission:
    """The last attempt, laid over the others that have an answer, helper, data or report it lacks."""
    if len(attempts) == 1:
        return read(attempts[0])
    counted = _counted(attempts, wanted)
    last = counted[0]
    unread = next((attempt.moment.unread for attempt in counted if attempt.moment.unread), "")
    if unread and len({attempt.fingerprint for attempt in counted}) > 1:
        return _refused(f"the time {unread!r} cannot be read, so it is not known which attempt is the last")
    merged = read(last)
    if merged.refused:
        return merged
    when = f"attempt of {last.moment.time:%Y-%m-%d %H:%M}" if last.moment.time else "last attempt"
    merged.notes.append(f"graded the {when}, one of {len(attempts)}")
    for attempt in (attempt for attempt in attempts if attempt is not last):
        older = read(attempt)
        held = set().union(*_answers(merged, wanted).values())
        if older.refused and attempt in counted and set(wanted) - held:
            return _refused("its last attempt lacks some answers, and an earlier one cannot be read")
        answers = _answers(older, wanted)
        newer = set(map(_identity, _earlier_versions(merged, older).values()))
        spare = [path for path in answers if _identity(path) not in newer and not answers[path] & held]
        supplied = set().union(*(answers[path] for path in spare))
        if any(answers[path] & held and answers[path] - held - supplied for path in answers):
            return _refused("its last attempt replaces only some of the answers in an earlier file")
        if spare and (supplied or attempt.is_only_documents or _uses_any(merged, spare)):
            merged = _laid_over(merged, older, spare)
    return merged


def _refused(cause: str) -> Submission:
    return Submission(student="", refused=f"The submission was not graded: {cause}.")


def _paths(submission: Submission) -> list[str]:
    paths = *submission.code, *submission.unread, *submission.originals, *submission.too_large
    return list(dict.fromkeys(paths))


def _identity(path: str) -> str:
    """Equal for two versions of one file, however each was packed."""
    parts = path.split("/")
    return "/".join(parts[-2:]) if parts[-1] == "__init__.py" else parts[-1]


def _earlier_versions(newer: Submission, older: Submission) -> dict[str, str]:
    """The older path of each file that is in both."""
    places = {_identity(path): path for path in reversed(_paths(older))}
    found = {
        path: places.get(_identity(path)) or places.get(COPY_MARK.sub("", _identity(path)))
        for path in _paths(newer)
    }
    return {path: place for path, place in found.items() if place}


def _answers(submission: Submission, wanted: Wanted) -> dict[str, set[str]]:
    """For each file, which of the wanted files it stands for: by its name, or else by what it holds."""
    code, named = submission.code, {path: _named(path, wanted) for path in _paths(submission)}
    by_name = set().union(*named.values())

    def may_hold(path: str, file: str) -> bool:
        if not wanted[file]:  # an essay, under a name of the student's choosing
            is_readme = _identity(path).lower().startswith("readme")
            return file not in by_name and suffix(path) == suffix(file) != ".py" and not is_readme
        if path not in code:
            return path in submission.unread or bool(PACKED.search(path))
        either = "|".join(map(re.escape, wanted[file]))
        return any(re.search(rf"(?m)^(?:def|class) +(?:{either})\b", cell) for cell in code[path].values())

    return {path: files or {file for file in wanted if may_hold(path, file)} for path, files in named.items()}


def _named(path: str, wanted: Wanted) -> set[str]:
    if exact := {file for file in wanted if f"/{path}".endswith(f"/{file}")}:
        return exact
    name, kind = PurePosixPath(path).name, suffix(path)
    return {
        file
        for file in wanted
        if suffix(file) in (kind, kind.removesuffix(".txt"))
        and re.fullmatch(
            ANY_COPY.format(stem=re.escape(PurePosixPath(file).stem)) + re.escape(kind), name, re.IGNORECASE
        )
    }


def _uses_any(submission: Submission, paths: list[str]) -> bool:
    """Whether its code imports one of these modules, or names one of these files."""
    text = "\n".join(cell for cells in submission.code.values() for cell in cells.values())
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^[ \t]*(?:from|import) .*", text))))
    modules = {PurePosixPath(path.removesuffix("/__init__.py")).stem for path in paths if CODE.search(path)}
    return bool(modules & imported) or any(PurePosixPath(path).name in text for path in paths)


def _laid_over(newer: Submission, older: Submission, spare: list[str]) -> Submission:
    """All of the newer attempt, and the spare files of the older."""
    taken = set(spare)
    # A file that was uploaded on its own takes the place of its earlier version, beside what it imports.
    places = {path: path for path in _paths(newer)}
    for path, place in _earlier_versions(newer, older).items():
        if "/" not in path and place not in places.values():
            places[path] = place

    def both(ours: dict[str, T], theirs: dict[str, T]) -> dict[str, T]:
        kept = {path: content for path, content in theirs.items() if path in taken}
        return kept | {places[path]: content for path, content in ours.items()}

    listed = ", ".join(map(repr, spare[:NAMED])) + (" and more" if len(spare) > NAMED else "")
    return replace(
        newer,
        files=both(newer.files, older.files),
        notebooks=both(newer.notebooks, older.notebooks),
        unread=both(newer.unread, older.unread),
        originals=both(newer.originals, older.originals),
        too_large=list(both(dict.fromkeys(newer.too_large), dict.fromkeys(older.too_large))),
        notes=[*newer.notes, f"took {listed} from another attempt"],
    )
