"""A student's work across downloads: which version counts, and whether two versions are the same."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from grader.course.tasks import Task, blank_digest
from grader.gradebook.answers import Answers, suffix
from grader.gradebook.store import Gradebook
from grader.lms.attempts import merge, with_attempts
from grader.lms.download import Download
from grader.lms.holdings import Prose, Wanted
from grader.lms.names import CANVAS_ANONYMOUS
from grader.lms.student import Attempt, Moment, Student
from grader.lms.work import Upload
from grader.submission.model import Submission

# In these, an attempt may hold only what was changed. Elsewhere a download has the student's whole work.
BY_ATTEMPT = ("Blackboard", "Brightspace", "Canvas", CANVAS_ANONYMOUS)
NOT_STORED = "The submission was not graded: one of its attempts is in an earlier download, and was not read."


class Choice(NamedTuple):
    student: Student
    is_outdated: bool = False  # the download's version is older than the one that counts


class Versions:
    """All the work that is at hand: this download's, and what the gradebook has kept."""

    def __init__(
        self, book: Gradebook, assignment: str, download: Download, wanted: Wanted, tasks: Mapping[str, Task]
    ) -> None:
        self._book, self._assignment, self._wanted = book, assignment, wanted
        self._uploads: dict[str, Upload] = {}
        self._tasks = {id: task for id, task in tasks.items() if task.manual}
        self.arrived: list[Student] = []
        for key, work in download.works.items():
            attempts = [upload.describe(moment) for moment, upload in work.uploads.items()]
            self._uploads.update(zip((a.fingerprint for a in attempts), work.uploads.values(), strict=True))
            for student in work.students:
                found = replace(student, work=key, source=download.source)
                self.arrived.append(with_attempts(found, attempts, wanted))

    def read(self, student: Student) -> Submission:
        merged = merge(_attempts(student), self._read_attempt, self._wanted, self._prose)
        return replace(merged, student=student.id)

    def _prose(self, work: Submission) -> Prose:
        prose, answers = Prose({}, set(), set()), Answers(work.originals if self._tasks else {}, self._tasks)
        for id, task in self._tasks.items():
            answer, ending = answers.to(id), suffix(task.file)
            # The figures that an answer shows are no answer by themselves.
            files = {part.file for part in answer.parts if part.cell or suffix(part.file) == ending}
            prose.answers[id] = set() if answer.missing else files
            if answer.missing and answer.parts:
                prose.guessed.add(id)
            alike = (name for name in work.originals if task.blank and suffix(name) == ending)
            prose.blanks.update(name for name in alike if blank_digest(work.originals[name]) == task.blank)
        return prose

    def _read_attempt(self, attempt: Attempt) -> Submission:
        if upload := self._uploads.get(attempt.fingerprint):
            return upload.read()
        kept = self._book.work(self._assignment, attempt.fingerprint)
        return kept or Submission(student="", refused=NOT_STORED)

    def is_in_download(self, student: Student) -> bool:
        return any(attempt.fingerprint in self._uploads for attempt in student.attempts)

    def can_read(self, student: Student) -> bool:
        return self.is_in_download(student) or self._book.has_work(self._assignment, student.fingerprint)

    def keep_attempts(self, student: Student) -> None:
        """So that a later download can build on them. A lone attempt is kept when it is graded."""
        for attempt in student.attempts if len(student.attempts) > 1 else []:
            upload = self._uploads.get(attempt.fingerprint)
            if upload and not self._book.has_work(self._assignment, attempt.fingerprint):
                submission = upload.read()
                if not submission.refused:  # the cause may pass
                    self._book.keep_work(self._assignment, attempt.fingerprint, submission)

    def content(self, student: Student) -> bytes:
        """Equal for the same files, however they are named and packed. Empty if unknown."""
        return _content(self.read(student))

    def choose(self, old: Student, new: Student, later_by: float) -> Choice:
        """`later_by` is how many seconds the new work's time is after the old's; 0 if either has none."""
        if old.lms == new.lms in BY_ATTEMPT and _attempts(old)[0].moment != Moment():
            return self._with_both(old, new)
        if old.handed_in(new.fingerprint):
            return Choice(self.succeed(old, new))
        if _may_be_older(old, new) and later_by == 0 and not self._is_same(old, new):
            doubt = f"{new.source} has other work than was graded, and it is not known which is newer"
            return Choice(replace(old, doubts=[f"{doubt}; run `grader batch` on the latest, with --replace"]))
        seen_in = old.replaced.get(new.attempts[0].fingerprint)
        was_edited_in_place = not new.lms and new.source == old.source
        if later_by > 0 or was_edited_in_place or (seen_in is None and later_by == 0):
            return Choice(self.succeed(old, new))
        # Either this download is an old one, or the student went back to an earlier version.
        is_old = seen_in is not None and (seen_in == new.source != old.source or old.lms != new.lms)
        doubt = f"{new.source} has an earlier version than {old.source}; run `grader batch` on the right one"
        return Choice(replace(old, doubts=[] if is_old else [f"{doubt}, with --replace"]), is_outdated=True)

    def _with_both(self, old: Student, new: Student) -> Choice:
        arrived = {attempt.fingerprint for attempt in new.attempts}
        # An attempt whose time could not be read may have come again, from a download in English.
        earlier = [a for a in _attempts(old) if not (a.moment.unread and a.fingerprint in arrived)]
        attempts = {attempt.moment: attempt for attempt in earlier + new.attempts}
        is_outdated = any(attempt.moment.rank > new.attempts[0].moment.rank for attempt in earlier)
        both = with_attempts(old if is_outdated else new, attempts.values(), self._wanted)
        return Choice(self.succeed(old, both), is_outdated)

    def succeed(self, old: Student, new: Student) -> Student:
        """The new version, knowing what came before it."""
        known_as = [*old.same_work, old.fingerprint]
        if old.handed_in(new.fingerprint) or self._is_same(old, new):
            same_work = [other for other in dict.fromkeys(known_as) if other != new.fingerprint]
            return replace(new, same_work=same_work, replaced=old.replaced)
        gone = dict.fromkeys([*known_as, *(attempt.fingerprint for attempt in old.attempts)], old.source)
        return replace(new, same_work=[], replaced=old.replaced | gone)

    def _is_same(self, old: Student, new: Student) -> bool:
        if not (before := self._book.work(self._assignment, old.fingerprint)):
            return False
        if old.attempts:
            return bool(content := _content(before)) and content == self.content(new)
        # Format 1 kept only the code, and its fingerprint covered nothing else.
        is_same_attempt = old.submitted_at is not None and old.submitted_at == new.submitted_at
        if is_same_attempt or old.fingerprint == new.fingerprint.partition("+")[0]:
            return True
        return bool(before.code) and before.code == self.read(new).code


def _attempts(student: Student) -> list[Attempt]:
    """Format 1 kept only what the attempts came to."""
    return student.attempts or [Attempt(fingerprint=student.fingerprint, moment=Moment(student.submitted_at))]


def _may_be_older(old: Student, new: Student) -> bool:
    """Canvas's zip orders work only by its upload numbers, and format 1 did not keep them."""
    return not old.attempts and bool(new.attempts[0].moment.upload) and not new.submitted_at


def _content(submission: Submission) -> bytes:
    if submission.refused:
        return b""
    digests = sorted(hashlib.sha256(data).digest() for data in submission.originals.values())
    rest = sorted(submission.unread), sorted(submission.too_large)
    return hashlib.sha256(repr((digests, rest)).encode(errors="replace")).digest()
