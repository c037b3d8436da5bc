"""`grader batch`: grade what has changed in a class, and bring its gradebook and feedback up to date."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, redirect_stdout
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.cli.options import ASSIGNMENT, add_gradebook_option, add_grading_options, count
from grader.cli.summary import command, connect, publish, republish, show_remarks, spread
from grader.course.assignment import Assignment, find
from grader.course.tasks import tasks
from grader.errors import InputError
from grader.gradebook import Gradebook, Overview, open_gradebook
from grader.gradebook.course_policy import FILE, CoursePolicy
from grader.gradebook.enrol import enrol, index_people
from grader.gradebook.following import follow_course
from grader.gradebook.grades import Conditions
from grader.gradebook.policy import Policy
from grader.gradebook.renaming import follow_rename
from grader.gradebook.runs import Run
from grader.gradebook.versions import Versions
from grader.judge import dependencies
from grader.judge.settings import Finished, Settings
from grader.lms.download import Download, open_download
from grader.lms.holdings import Wanted
from grader.lms.roster import people, read_roster
from grader.lms.student import Student
from grader.report.terminal import print_json, progress, say
from grader.result import exit_status
from grader.submission.model import Submission
from grader.text import counted


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", help=ASSIGNMENT)
    parser.add_argument(
        "submissions",
        help="an LMS download, a folder with one entry per student, or a Canvas assignment's address",
    )
    parser.add_argument(
        "--jobs", "-j", type=count, metavar="N", help="submissions graded at once (all cores)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    parser.add_argument("--prune", action="store_true", help="drop the students whom this download lacks")
    parser.add_argument(
        "--replace", action="store_true", help="take this download's work alone, even where it is older"
    )
    parser.add_argument("--renamed-from", metavar="NAME", help="the assignment's name in the gradebook")
    parser.add_argument("--force", action="store_true", help="grade everything again, changed or not")
    add_grading_options(parser)
    add_gradebook_option(parser)
    policy = parser.add_argument_group("remembered for later runs")
    policy.add_argument("--roster", type=Path, metavar="FILE", help="the class list, or the LMS's own sheet")
    policy.add_argument("--due", metavar="TIME", help="such as '2027-03-01 23:59 America/New_York', or none")
    policy.add_argument("--grace", type=float, metavar="MINUTES", help="lateness that costs nothing")
    policy.add_argument(
        "--late-penalty", type=float, metavar="PERCENT", help="of the score, for each day begun"
    )


def run(options: Namespace) -> int:
    assignment, out = find(options.assignment), options.out.resolve()
    if out.is_relative_to(assignment.folder.parent) or out == Path(options.submissions).resolve():
        raise InputError(f"Grades cannot go in {options.out}. Give --out a folder of their own.")
    roster = list(people(read_roster(options.roster), times=True).values()) if options.roster else None
    wanted = _wanted(assignment)
    with (
        _open_download(options, assignment, wanted) as download,
        open_gradebook(options.out, create=True) as book,
        book.grading(assignment.name, lambda: print("Waiting for another run to finish.", file=sys.stderr)),
    ):
        versions = Versions(book, assignment.name, download, wanted, tasks(assignment))
        title, questions = assignment.manifest.title, assignment.questions
        if old := follow_rename(
            book, assignment.folder, title, questions, versions.arrived, options.renamed_from
        ):
            print(f"{old} is now {assignment.name}, and keeps its adjustments.", file=sys.stderr)
        is_new_policy = follow_course(book, assignment.root)
        batch = _Batch(options, assignment, download, book, versions, is_new_policy)
        batch.enrol(roster or download.roster)
        if not batch.grade():
            return batch.report_failure()
        return batch.report()


def _open_download(
    options: Namespace, assignment: Assignment, wanted: Wanted
) -> AbstractContextManager[Download]:
    if "://" not in options.submissions:
        return open_download(Path(options.submissions), wanted, options.out.resolve(), assignment.name)
    if options.roster:
        raise InputError("Canvas gives the class list itself, so leave out --roster.")
    with closing(connect(options.submissions)) as canvas:
        from grader.lms.fetch import fetch

        with open_gradebook(options.out, create=True):  # which makes the folder private
            return nullcontext(fetch(canvas, options.out / "canvas"))


def _wanted(assignment: Assignment) -> Wanted:
    wanted: dict[str, list[str]] = {}
    for question in assignment.questions.values():
        if question.file:
            wanted.setdefault(question.file, []).extend(question.names)
    return wanted


def _late_options(options: Namespace, name: str, course: CoursePolicy, last: Policy, lms_due: str) -> Policy:
    rules = course.rules(name)
    for key in "due", "grace", "late_penalty":
        if getattr(options, key) is not None and getattr(rules, key) not in (None, "", getattr(options, key)):
            raise InputError(f"{FILE} sets {name}'s {key}. Change it there, or take it out of that file.")
    return last.updated(options.due, options.grace, options.late_penalty, bool(rules.due or lms_due))


def _overview(options: Namespace, assignment: Assignment, download: Download, book: Gradebook) -> Overview:
    name, course, last = assignment.name, book.course.policy(), book.last_overview(assignment.name)
    canvas, lms_due = (last.canvas, last.lms_due) if last else ("", "")
    if download.roster is not None:  # it came from Canvas's API
        if canvas not in ("", download.source) and not options.replace:
            raise InputError(
                f"{name}'s work came from {canvas}. To take this address's instead, give --replace."
            )
        canvas, lms_due = download.source, download.due
    chosen = _late_options(options, name, course, last.late_options if last else Policy(), lms_due)
    chosen_seed = options.seed or (last.chosen_seed if last else "")
    return Overview(
        name=assignment.name,
        title=assignment.manifest.title,
        max_score=assignment.max_score,
        points={id: question.points for id, question in assignment.questions.items()},
        conditions=Conditions(
            suite=dependencies.course_digest(assignment),
            seed=chosen_seed or assignment.default_seed,
            versions=dependencies.versions(assignment),
            libraries=dependencies.libraries_digest(),
            sandbox=options.sandbox,
            carry=options.carry,
        ),
        chosen_seed=chosen_seed,
        tasks=tasks(assignment),
        policy=course.late_policy(name, chosen, lms_due),
        chosen_policy=chosen,
        lms_due=lms_due,
        canvas=canvas,
        collected_at=datetime.now(timezone.utc),
        unattributed=download.unattributed,
    )


class _Batch:
    def __init__(
        self,
        options: Namespace,
        assignment: Assignment,
        download: Download,
        book: Gradebook,
        versions: Versions,
        is_new_policy: bool,
    ) -> None:
        self.versions, self.is_new_policy = versions, is_new_policy
        self.options, self.assignment, self.download, self.book = options, assignment, download, book
        wanted = _overview(options, assignment, download, book)
        self.run = Run(book, wanted, options.force, partial(dependencies.file_digest, assignment.root))
        self.graded: set[str] = set()  # fingerprints

    def enrol(self, roster: list[Student] | None) -> None:
        options = self.options
        self.students, self.present, self.remarks = enrol(
            self.book, self.run.in_force, self.versions, roster, options.prune, options.replace
        )
        index_people(self.book)

    def _is_stale(self, student: Student) -> bool:
        if not (stored := self.run.stored(student.fingerprint)):
            return self.versions.can_read(student)
        # Work that could not be read may have met a passing fault of the disk.
        was_refused = not any(question.tests for question in stored.result.questions)
        is_readable = was_refused and self.versions.is_in_download(student)
        return (
            stored.has_grader_error
            or is_readable
            and self.versions.read(student).digest() != stored.submission
        )

    def _results(self, submissions: Iterable[Submission]) -> Iterator[Finished]:
        options = self.options
        download = None if "://" in options.submissions else Path(options.submissions)
        roster = (name := self.book.course.policy().roster) and self.assignment.root / name
        secrets = tuple(path.resolve() for path in (download, options.out, options.roster, roster) if path)
        settings = Settings(self.run.overview.conditions.seed, options.sandbox, options.carry, secrets)
        if options.scheduler is None:
            from grader.pool.local import grade_class

            return grade_class(self.assignment, submissions, settings, options.jobs)
        from grader.pool.cluster import grade_on_cluster

        return grade_on_cluster(options.scheduler, self.assignment, submissions, settings, options.jobs)

    def grade(self) -> bool:
        """Returns False if this is a regrade that went so wrong that the earlier grades must stand."""
        stale = {student.fingerprint: student for student in self.students if self._is_stale(student)}
        under_way: dict[str, tuple[str, Submission]] = {}
        has_faulty_test, errors = False, 0

        def submissions() -> Iterator[Submission]:
            for fingerprint, student in stale.items():
                under_way[student.id] = fingerprint, self.versions.read(student)
                yield under_way[student.id][1]

        try:
            for finished in progress(self._results(submissions()), len(stale)) if stale else ():
                self.run.add(*under_way.pop(finished.result.student), finished.result, finished.reads)
                has_faulty_test |= finished.has_faulty_test
                errors += any(question.status == "grader_error" for question in finished.result.questions)
        finally:
            self.run.save()
        self.graded = set(stale)
        everyone = {student.fingerprint for student in self.students} - {""}
        if self.run.is_regrade and (has_faulty_test or errors == len(everyone) > 1):
            return False
        self.run.finish()
        return True

    def report_failure(self) -> int:
        causes: dict[str, str] = {}  # by question
        for student in self.present:
            stored = self.run.stored(student.fingerprint)
            if not stored:
                continue
            if self.options.as_json:
                print_json(replace(stored.result, student=student.id))
            for question in (q for q in stored.result.questions if q.status == "grader_error"):
                tests = (f"{t.title} {t.message}" for t in question.tests if t.status == "grader_error")
                causes.setdefault(question.id, next(tests, question.message))
        with redirect_stdout(sys.stderr):
            say(f"{self.assignment.name}: the regrade failed, so the earlier grades stand", "bold red")
            for id, cause in causes.items():
                say(f"{id}: {cause}", indent=2)
            say("Put that right, and run this again.", "bold")
        return 3

    def report(self) -> int:
        """Write the feedback, tell staff what they should know, and return the exit status."""
        options, overview, status = self.options, self.run.overview, 0
        scores, remarks = publish(self.book, overview, self.students)
        if self.is_new_policy or self.book.course.policy().slip_days:
            remarks |= republish(
                self.book, (name for name in self.book.assignments() if name != overview.name)
            )
        lacking: Counter[str] = Counter()
        for student in self.present:
            grade = self.book.grade(overview, student)
            if not grade.result:  # newer work than this download's, from a run that was stopped
                continue
            if options.as_json:
                print_json(grade.result)
            score = grade.result.score if grade.score is None else grade.score
            status = max(status, exit_status(grade.result, score, options.fail_under))
            lacking.update(grade.result.missing_libraries)
        remarks["Libraries that graded code needs; install them, and run this again"] = [
            f"{library}: {counted(students, 'student')}" for library, students in lacking.most_common()
        ]
        with redirect_stdout(sys.stderr if options.as_json else sys.stdout):
            self._summarise(scores, remarks | self.remarks | self._remarks_on_download())
        return status

    def _remarks_on_download(self) -> dict[str, list[str]]:
        strangers = [student.label for student in self.students if not student.roster_id]
        has_roster, present = len(strangers) < len(self.students), {student.id for student in self.present}
        return {
            "Not on the roster, or fits two people on it": strangers if has_roster else [],
            "Kept from an earlier download; --prune drops them": [
                student.label for student in self.students if student.work and student.id not in present
            ],
            "Files that belong to no student": self.download.unattributed,
        }

    def _summarise(self, scores: list[float], remarks: dict[str, list[str]]) -> None:
        overview, out = self.run.overview, self.options.out
        graded = sum(student.fingerprint in self.graded for student in self.students)
        unchanged = sum(bool(student.work) for student in self.students) - graded
        source = f", from {self.download.lms}" if self.download.lms else ""
        say(
            f"{overview.name}{source}: {counted(graded, 'submission')} graded, {unchanged:,} unchanged",
            "bold",
        )
        if scores:
            say(spread(scores, overview))
        show_remarks(remarks, out / f"{overview.name}-batch.txt")
        say(f"Feedback pages: {out / 'feedback' / overview.name}")
        review = "mark" if any(task.manual for task in overview.tasks.values()) else "report"
        say(f"Next: {command(review if remarks['Needs review'] else 'export', overview, out)}", "bold")
