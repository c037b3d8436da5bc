"""course.toml: due dates, weights, slip days and letter grades for a whole term."""

from collections.abc import Collection
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.course.assignment import course_folders, read_toml
from grader.errors import InputError
from grader.gradebook.policy import Policy
from grader.lms.times import parse_time

FILE = "course.toml"
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Percent = Annotated[float, Meta(ge=0, le=100)]
Count = Annotated[int, Meta(ge=0, le=365)]


class Category(Struct, forbid_unknown_fields=True):
    weight: Amount
    drop_lowest: Count = 0


class Rules(Struct, forbid_unknown_fields=True):
    """For one assignment. None leaves a setting to the course."""

    due: Any = ""  # text, or one of TOML's own dates; text with a zone once the file is read
    category: str = ""
    weight: Amount | None = None  # within its category; by default, its points
    grace: Amount | None = None
    late_penalty: Percent | None = None
    max_slip_days: Count | None = None


class CoursePolicy(Struct, forbid_unknown_fields=True):
    roster: str = ""
    time_zone: str = ""
    grace: Amount | None = None
    late_penalty: Percent | None = None
    slip_days: Count = 0
    max_slip_days: Count | None = None  # on any one assignment
    categories: dict[str, Category] = {}
    assignments: dict[str, Rules] = {}
    letters: dict[str, Amount] = {}  # the lowest total, in percent, that earns each

    def rules(self, assignment: str) -> Rules:
        own = self.assignments.get(assignment, Rules())
        shared = "grace", "late_penalty", "max_slip_days"
        return replace(own, **{key: getattr(self, key) for key in shared if getattr(own, key) is None})

    def counts(self, assignment: str) -> bool:
        """Once there are weights, an assignment that is not listed has none."""
        has_weights = self.categories or any(rules.weight for rules in self.assignments.values())
        return assignment in self.assignments or not has_weights

    def late_policy(self, assignment: str, chosen: Policy, lms_due: str) -> Policy:
        """This file comes first, then what was `chosen` with the options of `batch`, then the LMS."""
        rules = self.rules(assignment)
        if not (due := rules.due or chosen.due or lms_due):
            return Policy()
        return Policy(
            due=due,
            grace=chosen.grace if rules.grace is None else rules.grace,
            late_penalty=chosen.late_penalty if rules.late_penalty is None else rules.late_penalty,
        )

    def letter(self, percent: float) -> str:
        earned = {least: letter for letter, least in self.letters.items() if percent >= least}
        return earned[max(earned)] if earned else ""


def read_policy(root: Path, graded: Collection[str]) -> CoursePolicy:
    """The policy of the course in `root`, with each assignment under its full name."""
    if not (path := root / FILE).exists():
        return CoursePolicy()
    try:
        policy = read_toml(path, CoursePolicy)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    assignments, written = {}, course_folders(root)
    try:
        for key, rules in policy.assignments.items():
            rules = replace(rules, due=_with_zone(str(rules.due), policy.time_zone))
            name = _named(key, written) or _named(key, graded)
            # One that is not due yet may not be written yet.
            if not (name or rules.due and parse_time(rules.due) > datetime.now(timezone.utc)):
                raise InputError(f"no assignment matches {key!r}. Choose from: {', '.join(written)}.")
            if (name or key) in assignments:
                raise InputError(f"{name} is listed twice.")
            assignments[name or key] = rules
        policy = replace(policy, assignments=assignments)
        _check(policy)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return policy


def _named(key: str, names: Collection[str]) -> str:
    """`a1` is a1_neural, even once there is an a10."""
    matches = [name for name in names if name.startswith(key) and not name[len(key) :][:1].isdigit()]
    if len(matches) > 1 and key not in names:
        raise InputError(f"{key!r} could be {' or '.join(matches)}.")
    return key if key in names else "".join(matches)


def _with_zone(due: str, zone: str) -> str:
    if not due or parse_time(due).tzinfo:
        return due
    if not zone:
        raise InputError(f'{due!r} needs a time zone. Put time_zone = "America/New_York", say, at the top.')
    parse_time(due := f"{due} {zone}")
    return due


def _check(policy: CoursePolicy) -> None:
    for name, rules in policy.assignments.items():
        if rules.category not in (policy.categories or [""]) and rules.weight != 0:
            raise InputError(f"{name} needs a category from [categories]: {', '.join(policy.categories)}.")
    for category in policy.categories or [""]:
        members = {name: r for name, r in policy.assignments.items() if r.category == category}
        unweighted = [name for name, rules in members.items() if rules.weight is None]
        if unweighted and any(rules.weight for rules in members.values()):
            raise InputError(
                f"{unweighted[0]} needs a weight, since others that it is averaged with have one."
            )
    penalties = [policy.late_penalty, *(rules.late_penalty for rules in policy.assignments.values())]
    if policy.slip_days and not any(penalties):
        raise InputError("slip_days needs a late_penalty. For no credit once they are spent, give 100.")
    if policy.letters and min(policy.letters.values()) > 0:
        raise InputError("[letters] needs a lowest letter, such as F = 0.")
    if len(set(policy.letters.values())) < len(policy.letters):
        raise InputError("two of the [letters] begin at the same total.")
