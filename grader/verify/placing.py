"""Find where each test of an imported assignment can run, by grading its solution until that settles."""

import math
import time
from pathlib import Path
from typing import NamedTuple

from grader.course import markers
from grader.course.assignment import Assignment
from grader.course.importers.draft import Draft, Trial
from grader.judge.settings import Job, Points, Settings
from grader.limits import Limits
from grader.pool.local import open_pool
from grader.result import Result, TestResult
from grader.submission.model import Submission
from grader.verify.rehearsal import solution_job

GENEROUS = {"cpu_seconds": 100.0, "memory_mb": 2048.0, "run_seconds": 1800.0}
HEADROOM = 3  # a student's answer may take this many times as long as the whole solution did
LEAST_SECONDS = 10


class Placed(NamedTuple):
    points: dict[str, Points]
    failures: list[str]  # of the solution, each with its place in the source
    free_points: dict[str, float]  # what the stubs earn, by question


def _failures(draft: Draft, result: Result) -> dict[Trial, TestResult]:
    found: dict[Trial, TestResult] = {}
    for question in (question for question in result.questions if not question.manual):
        trials, tests = draft.trials[question.id], question.tests
        if len(tests) != len(trials):  # it cannot be told which is which
            unknown = TestResult(
                title=question.id, hidden=False, status=question.status, message=question.message
            )
            tests = [next((test for test in tests if test.status != "passed"), unknown)] * len(trials)
        found |= {trial: test for trial, test in zip(trials, tests, strict=True) if test.status != "passed"}
    return found


def _limits(seconds: float) -> dict[str, float]:
    """The other tools set next to none, so these are wide. Only an endless loop should meet them."""
    wanted = 10 * math.ceil(HEADROOM * seconds / 10)
    found = {"cpu_seconds": min(max(wanted, LEAST_SECONDS), 100), "memory_mb": GENEROUS["memory_mb"]}
    return found | ({"run_seconds": min(wanted, 3600)} if wanted > Limits().run_seconds else {})


def place_tests(draft: Draft, folder: Path) -> Placed:
    """Leaves the assignment in `folder`, with each test as far from the student's code as it can be."""
    draft.manifest.limits = GENEROUS
    first_levels = {trial: trial.level for trials in draft.trials.values() for trial in trials}
    hopeless: dict[Trial, TestResult] = {}  # the solution fails these wherever they run
    while True:
        draft.write(folder)
        assignment = Assignment.load(folder)
        with open_pool(assignment, Settings(assignment.default_seed, sandbox=None, carry=False)) as pool:
            points, start = pool.points(), time.perf_counter()
            result = pool.grade(solution_job(assignment))
            seconds, failures = time.perf_counter() - start, _failures(draft, result)
            if failures.keys() <= hopeless.keys():
                blank = pool.grade(
                    Job(Submission(student="", files=markers.stubs(assignment)), diagnose=False)
                )
                break
        for trial in (trial for trial in failures if trial not in hopeless):
            if trial.level < Trial.LAST_LEVEL:
                trial.level += 1
            else:
                hopeless[trial], trial.level = failures[trial], max(1, first_levels[trial])
    draft.manifest.limits = _limits(seconds)
    draft.write(folder)
    said = [f"{trial.place}: {' '.join(test.message.split())[:300]}" for trial, test in hopeless.items()]
    free = {question.id: question.score for question in blank.questions if question.score}
    return Placed(points, said + (result.notes if said else []), free)
