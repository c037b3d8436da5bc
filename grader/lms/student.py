"""Who handed in, and when."""

from datetime import datetime

from msgspec import Struct


class Student(Struct, kw_only=True, omit_defaults=True):
    """A person as a download, a roster or both know them."""

    id: str  # the LMS's id, or the name of the folder or file
    name: str = ""
    aliases: list[str] = []  # user name, email address, and the roster's other ids
    roster_id: str = ""
    group: str = ""
    lms: str = ""  # the kind of download or sheet that `id` comes from
    submitted_at: datetime | None = None  # without a zone where the LMS gives none
    marked_late: bool | None = None  # by an LMS that gives no time
    work: str = ""  # the download's key for the submission, which a group's members share
    fingerprint: str = ""  # of the files as handed in; empty when there are none
    same_work: list[str] = []  # other fingerprints that these files have had, as when zipped another way
    due_at: datetime | None = None  # the student's own, from the roster
    is_draft: bool = False  # uploaded, but never submitted
    doubts: list[str] = []  # why this may not be the work to grade, or not theirs

    def handed_in(self, fingerprint: str) -> bool:
        """Whether the work with this fingerprint is still the student's work."""
        return fingerprint == self.fingerprint or fingerprint in self.same_work

    @property
    def label(self) -> str:
        label = f"{self.id} ({self.name})" if self.name and self.name != self.id else self.id
        return label.replace("\n", " ")
