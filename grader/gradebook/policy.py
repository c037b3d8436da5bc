"""Due dates and the late penalty."""

import math
from datetime import datetime, timedelta

from msgspec import Struct

from grader.errors import InputError
from grader.lms.student import Student
from grader.lms.times import parse_time


class Policy(Struct, kw_only=True):
    due: str = ""  # as typed, zone included
    grace: float = 0  # minutes
    late_penalty: float = 0  # percent of the student's score, for each day begun

    def updated(
        self, due: str | None, grace: float | None, late_penalty: float | None, has_other_due: bool = False
    ) -> "Policy":
        """None keeps a setting. The due date "none" removes the whole policy."""
        old = Policy() if due == "none" else self
        new = Policy(
            due=old.due if due in (None, "none") else str(due),
            grace=old.grace if grace is None else grace,
            late_penalty=old.late_penalty if late_penalty is None else late_penalty,
        )
        if new.due and parse_time(new.due).tzinfo is None:
            raise InputError(f"The due date needs a time zone, as in '{new.due} America/New_York'.")
        if not (new.due or has_other_due) and (grace or late_penalty):
            raise InputError("--grace and --late-penalty need a due date: give --due.")
        if not (0 <= new.grace <= 1e6 and 0 <= new.late_penalty <= 100):
            raise InputError("--grace is a number of minutes, and --late-penalty a percentage from 0 to 100.")
        return new

    def due_for(self, student: Student) -> str:
        """A later due date for the whole class outweighs the LMS's, but not an early one of their own."""
        if not (self.due and student.due_at):
            return self.due
        general, own = parse_time(self.due), student.due_at.isoformat(" ")
        return own if student.is_due_early or parse_time(own, general.tzinfo) > general else self.due

    def lateness(self, submitted_at: datetime, extension: str = "") -> timedelta:
        """Zero within the grace period. A time with no zone is in the due date's."""
        if not self.due:
            return timedelta()
        zone = parse_time(self.due).tzinfo
        due = parse_time(extension or self.due, zone)
        # The whole of the due minute is on time.
        submitted_at = submitted_at.replace(second=0, microsecond=0, tzinfo=submitted_at.tzinfo or zone)
        late = timedelta(seconds=submitted_at.timestamp() - due.timestamp())
        return late if late > timedelta(minutes=self.grace) else timedelta()

    def penalty(self, score: float, lateness: timedelta, slip_days: int = 0) -> float:
        return score * min(1, (days_begun(lateness) - slip_days) * self.late_penalty / 100)


def days_begun(lateness: timedelta) -> int:
    return math.ceil(lateness / timedelta(days=1))
