"""Who handed in, and when."""

from datetime import datetime

from msgspec import Struct

from grader.lms.times import instant


class Moment(Struct, frozen=True, omit_defaults=True):
    """What a download says about when an attempt was made. It may say nothing."""

    time: datetime | None = None  # without a zone where the LMS gives none
    upload: int = 0  # Canvas gives no time, but numbers the files as they arrive
    unread: str = ""  # a time that could not be read

    @property
    def rank(self) -> tuple[float, int, str]:
        return instant(self.time), self.upload, self.unread


class Attempt(Struct, kw_only=True, omit_defaults=True):
    """Files that were handed in together."""

    fingerprint: str
    moment: Moment = Moment()
    is_only_documents: bool = False  # nothing in it could be run or loaded


class Student(Struct, kw_only=True, omit_defaults=True):
    """A person as a download, a roster or both know them."""

    id: str  # the LMS's id, or the name of the folder or file
    name: str = ""
    aliases: list[str] = []  # user name, email address, and the roster's other ids
    roster_id: str = ""
    course_id: str = ""  # the same, if they came from the course's roster and not this assignment's own
    group: str = ""
    lms: str = ""  # the kind of download or sheet that `id` comes from

    submitted_at: datetime | None = None  # without a zone where the LMS gives none
    marked_late: bool | None = None  # by an LMS that gives no time
    changed_at: datetime | None = None  # a later time that Moodle has since given, for work not seen yet
    has_terms: bool = False  # the next four come from a source that gives them, so a blank means none
    due_at: datetime | None = None  # the student's own, from Moodle's worksheet or Canvas's API
    is_due_early: bool = False  # before the date that most of that sheet has
    is_excused: bool = False  # by the LMS
    is_draft: bool = False  # uploaded, but never submitted
    doubts: list[str] = []  # why this may not be the work to grade, or not theirs

    work: str = ""  # the download's key for the submission, which a group's members share
    source: str = ""  # the path of that download
    folder: str = ""  # Brightspace's name for the last attempt, by which it takes feedback back
    attempts: list[Attempt] = []  # latest first
    fingerprint: str = ""  # of the files as handed in; empty when there are none
    same_work: list[str] = []  # other fingerprints that these files have had, as when zipped another way
    replaced: dict[str, str] = {}  # the source of each earlier version of the work, by fingerprint
    replaced_time: datetime | None = None  # the latest time that any of those versions had

    def handed_in(self, fingerprint: str) -> bool:
        """Whether the work with this fingerprint is still the student's work."""
        return fingerprint == self.fingerprint or fingerprint in self.same_work

    def take_terms(self, other: "Student") -> None:
        self.has_terms, self.due_at, self.is_due_early = other.has_terms, other.due_at, other.is_due_early
        self.is_excused, self.is_draft = other.is_excused, other.is_draft

    @property
    def label(self) -> str:
        label = f"{self.id} ({self.name})" if self.name and self.name != self.id else self.id
        return label.replace("\n", " ")
