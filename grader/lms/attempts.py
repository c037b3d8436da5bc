"""Make one submission of a student's attempts. Many hand in again only the file that they changed."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from grader.lms.holdings import Definitions, Prose, Wanted, definitions, paths
from grader.lms.names import COPY_MARK
from grader.lms.student import Attempt, Student
from grader.lms.work import is_document
from grader.submission.kinds import kind_of
from grader.submission.model import Submission

EARLIER = "earlier attempt/"  # the folder of a notebook that is kept beside a newer one of its name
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
    if any(map(is_document, wanted)):
        return attempts
    return [attempt for attempt in attempts if not attempt.is_only_documents] or attempts


def merge(
    attempts: list[Attempt],
    read: Callable[[Attempt], Submission],
    wanted: Wanted,
    prose: Callable[[Submission], Prose],
) -> Submission:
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
        newer, older = _Holder(merged, wanted, prose), _Holder(read(attempt), wanted, prose)
        if older.work.refused and attempt in counted and not newer.is_whole:
            return _refused("its last attempt lacks some answers, and an earlier one cannot be read")
        if (merged := _with_earlier(newer, older)).refused:
            break
    return merged


def _refused(cause: str) -> Submission:
    return Submission(student="", refused=f"The submission was not graded: {cause}.")


class _Holder:
    """An attempt, and the answers that it holds."""

    def __init__(self, work: Submission, wanted: Wanted, prose: Callable[[Submission], Prose]) -> None:
        self.work, self.code, self.prose = work, definitions(work, wanted), prose(work)
        done = {key for found in self.code.values() for key, it in found.items() if not it.stubs}
        has_code = all((file, name) in done for file, names in wanted.items() for name in names)
        self.is_whole = has_code and all(self.prose.answers.values())

    def lacks(self, earlier: Definitions) -> set[tuple[str, str]]:
        return {
            key
            for key, old in earlier.items()
            if old.written and not any(key in ours and ours[key].covers(old) for ours in self.code.values())
        }

    def replaces(self, earlier: Definitions) -> bool:
        return any(_replaces(ours, earlier) for ours in self.code.values())

    def questions_in(self, path: str) -> set[str]:
        return {question for question, files in self.prose.answers.items() if path in files}


def _replaces(newer: Definitions, earlier: Definitions) -> bool:
    return any(old.written and key in newer and newer[key].replaces(old) for key, old in earlier.items())


def _with_earlier(newer: _Holder, older: _Holder) -> Submission:
    lacking = {path: keys for path, found in older.code.items() if (keys := newer.lacks(found))}
    answers = [path for path in lacking if not newer.replaces(older.code[path])]
    if set().union(*lacking.values()) - set().union(*(lacking[path] for path in answers)):
        return _refused("its last attempt replaces only some of the answers in an earlier file")
    unanswered = {id for id, files in older.prose.answers.items() if files and not newer.prose.answers[id]}
    if unclear := sorted(unanswered & newer.prose.guessed):
        return _refused(f"it is not clear whether its last attempt replaces the answer to {unclear[0]}")
    essays = [path for path in older.code if older.questions_in(path) & unanswered]

    versions = _earlier_versions(newer.work, older.work)
    replaced = set(map(_identity, versions.values()))
    spare = [
        path
        for path, found in older.code.items()
        if _identity(path) not in replaced
        and not (newer.replaces(found) or older.questions_in(path) or path in older.prose.blanks)
    ]
    is_built_on = bool(answers) or _uses_any(newer.work, spare)
    taken = [path for path in spare if is_built_on or _is_inert(path, older.work)]
    earlier = {path: path for path in (*taken, *answers, *essays)}

    # A newer version of a file that is taken lacks its answer, and stays only if it has another.
    places = {path: path for path in paths(newer.work)}
    for path, place in versions.items():
        if place not in earlier:
            # A file that was uploaded on its own takes its earlier place, beside what it imports.
            if is_built_on and "/" not in path and place not in places.values():
                places[path] = place
        elif newer.questions_in(path) or _adds_code(newer.code[path], older.code[place]):
            while earlier[place] == place or earlier[place] in places.values():
                earlier[place] = EARLIER + earlier[place]
        else:
            del places[path]
    not_run = {path for path in essays if path not in answers}
    return _laid_over(newer.work, places, older.work, earlier, not_run) if earlier else newer.work


def _adds_code(newer: Definitions, earlier: Definitions) -> bool:
    return any(
        new.written and (key not in earlier or new.replaces(earlier[key])) for key, new in newer.items()
    )


def _is_inert(path: str, work: Submission) -> bool:
    """Data, a figure or a report. Keeping it cannot change which code is graded."""
    return path in work.originals and kind_of(path) in ("data", "document", "tar")


def _identity(path: str) -> str:
    """Equal for two versions of one file, however each was packed."""
    parts = path.split("/")
    return "/".join(parts[-2:]) if parts[-1] == "__init__.py" else parts[-1]


def _earlier_versions(newer: Submission, older: Submission) -> dict[str, str]:
    """The older path of each file that is in both."""
    places = {_identity(path): path for path in reversed(paths(older))}
    found = {
        path: places.get(_identity(path)) or places.get(re.sub(rf"{COPY_MARK}(?=\.)", "", _identity(path)))
        for path in paths(newer)
    }
    return {path: place for path, place in found.items() if place}


def _uses_any(submission: Submission, files: list[str]) -> bool:
    """Whether its code imports one of these modules, or names one of these files."""
    text = "\n".join(cell for cells in submission.code.values() for cell in cells.values())
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^[ \t]*(?:from|import) .*", text))))
    code = (path for path in files if kind_of(path) in ("source", "notebook"))
    modules = {PurePosixPath(path.removesuffix("/__init__.py")).stem for path in code}
    return bool(modules & imported) or any(PurePosixPath(path).name in text for path in files)


def _laid_over(
    newer: Submission, places: dict[str, str], older: Submission, earlier: dict[str, str], not_run: set[str]
) -> Submission:
    """`places` and `earlier` say where each attempt's files go. Those `not_run` are kept for the marker."""

    def both(ours: dict[str, T], theirs: dict[str, T], less: Collection[str] = ()) -> dict[str, T]:
        kept = {earlier[path]: it for path, it in theirs.items() if path in earlier and path not in less}
        return kept | {places[path]: it for path, it in ours.items() if path in places}

    listed = ", ".join(map(repr, list(earlier)[:NAMED])) + (" and more" if len(earlier) > NAMED else "")
    return replace(
        newer,
        files=both(newer.files, older.files),
        notebooks=both(newer.notebooks, older.notebooks, not_run),
        unread=both(newer.unread, older.unread),
        originals=both(newer.originals, older.originals),
        too_large=list(both(dict.fromkeys(newer.too_large), dict.fromkeys(older.too_large))),
        notes=[*newer.notes, f"took {listed} from another attempt"],
    )
