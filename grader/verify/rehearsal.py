"""Grade the solution as a student would: in a copy that holds nothing but what they are given."""

import os
import re
import tempfile
from pathlib import Path

from grader.course import build, markers
from grader.course.assignment import Assignment
from grader.course.contents import Files, read
from grader.errors import InputError
from grader.judge.settings import Job, Settings
from grader.pool.local import open_pool
from grader.result import QuestionResult, Result
from grader.submission.model import Submission

ADVICE = "If a test needs a file that students do not get, list it under `given` in the manifest."


def solution_job(assignment: Assignment) -> Job:
    return Job(Submission(student="solution", files=assignment.sources), diagnose=False)


def first_failure(question: QuestionResult) -> str:
    failures = (f"{t.title}\n{t.location} {t.message}" for t in question.tests if t.status != "passed")
    return next(failures, question.message)


def problems(assignment: Assignment, files: Files, at_home: Result) -> list[str]:
    """`at_home` is the solution's result in the staff's copy, which tells how many tests are public."""
    if found := _absolute_paths(assignment, files):
        return [*found, "Build the path from `__file__`.", ADVICE]
    public = {q.id: count for q in at_home.questions if (count := sum(not t.hidden for t in q.tests))}
    if not public:
        return []
    with tempfile.TemporaryDirectory(prefix="backgrade-") as root:
        folder = Path(root).resolve() / "assignments" / assignment.name
        build.write(folder, files, markers.stubs(assignment))
        try:
            with open_pool(
                copy := Assignment.load(folder), Settings(copy.default_seed, sandbox=None)
            ) as pool:
                found = _failures(pool.grade(solution_job(assignment)), public)
        except InputError as error:
            found = [str(error)]
    found = [problem.replace(f"{folder.parent}{os.sep}", "") for problem in found]
    return [*found, ADVICE] if found else []


def _absolute_paths(assignment: Assignment, files: Files) -> list[str]:
    """A path into the course works from any copy on this machine, and on no student's."""
    solutions = assignment.folder.parent
    course = (solutions.parent if solutions.parent.name else solutions).as_posix()
    path = re.compile(rf"""["']{re.escape(course)}[/"']""".encode())
    return [
        f"{name} names {course}, which only this machine has."
        for name, content in files.items()
        if name.endswith(".py") and path.search(re.sub(rb"\\+", b"/", read(content)))
    ]


def _failures(result: Result, public: dict[str, int]) -> list[str]:
    questions, found = {question.id: question for question in result.questions}, []
    for id, count in public.items():
        if id in questions and questions[id].status != "passed":
            found.append(f"{id}: {first_failure(questions[id])}")
        elif id not in questions or len(questions[id].tests) < count:
            found.append(f"{id}: some of its {count} public tests are not there")
    return found
