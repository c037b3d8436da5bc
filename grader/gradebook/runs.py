"""One run of `grader batch`: which work it must grade, and when its results begin to count.

When the assignment has changed, the new results are pending until the whole class has them. So a run that
fails leaves the last good grades, and no class is ever graded under two sets of conditions.
"""

import math
import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from grader.gradebook.grades import Overview, StoredResult
from grader.gradebook.store import Gradebook
from grader.result import Result
from grader.submission.model import Submission

STORE_EVERY_SECONDS = 0.25  # each commit waits for the disk, which would hold up a pool of many cores


class Run:
    def __init__(self, book: Gradebook, wanted: Overview, force: bool, digest: Callable[[str], str]) -> None:
        """`digest` gives a file's digest as it is now."""
        self._book, self._digest = book, digest
        self._last = book.last_overview(wanted.name)
        known = [overview for overview in (self._last, book.pending_overview(wanted.name)) if overview]
        same = next((overview for overview in known if not force and self._holds(overview, wanted)), None)
        if same:
            self.overview = replace(wanted, conditions=same.conditions, reads=same.reads)
        else:
            revision = 1 + max((overview.conditions.revision for overview in known), default=-1)
            self.overview = replace(wanted, conditions=replace(wanted.conditions, revision=revision))
        self.is_regrade = self._last is not None and same is not self._last
        self._unsaved: list[tuple[Submission, StoredResult]] = []
        self._saved_at = -math.inf

    def _holds(self, earlier: Overview, wanted: Overview) -> bool:
        """Whether nothing that the earlier grades rest on has changed."""
        is_same = replace(earlier.conditions, revision=0) == wanted.conditions
        return is_same and all(self._digest(path) == digest for path, digest in earlier.reads.items())

    @property
    def in_force(self) -> Overview:
        """What grades are read by until this run ends."""
        if not (self._last and self.is_regrade):
            return self.overview
        ungraded = "policy", "chosen_policy", "lms_due", "canvas", "collected_at", "unattributed"
        return replace(self._last, is_outdated=True, **{key: getattr(self.overview, key) for key in ungraded})

    def stored(self, fingerprint: str) -> StoredResult | None:
        """This work's result, if it has one under this run's conditions."""
        read = self._book.pending_work if self.is_regrade else self._book.graded_work
        found = read(self.overview.name, fingerprint)
        return found if found and found.conditions == self.overview.conditions else None

    def add(self, fingerprint: str, submission: Submission, result: Result, reads: Iterable[str]) -> None:
        self.overview.reads |= {path: self._digest(path) for path in reads if path not in self.overview.reads}
        stored = StoredResult(
            result=result,
            fingerprint=fingerprint,
            submission=submission.digest(),
            conditions=self.overview.conditions,
        )
        self._unsaved.append((submission, stored))
        if time.monotonic() - self._saved_at > STORE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        """The next run carries on from here, wherever this one is stopped."""
        unsaved, self._unsaved = self._unsaved, []
        with self._book.transaction():
            self._book.save_overview(self.overview, self.is_regrade)
            for submission, stored in unsaved:
                self._book.save(self.overview.name, submission, stored, self.is_regrade)
        self._saved_at = time.monotonic()

    def finish(self) -> None:
        self._book.end_regrade(self.overview.name, self.overview if self.is_regrade else None)
