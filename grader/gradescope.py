"""What Gradescope's `run_autograder` starts."""

import sys
import time
from pathlib import Path

from grader.course.assignment import Assignment, find
from grader.errors import InputError
from grader.judge.settings import Job, Settings
from grader.pool.local import open_pool
from grader.report.files import writing
from grader.report.gradescope import results_json
from grader.report.terminal import print_result
from grader.result import Result, unscored
from grader.submission.files import read_path

SEED = "seed"  # a file of the zip


def unfinished(source: Assignment) -> Result:
    asked = source.manifest.questions
    waiting = [
        unscored(q, "needs_review", "Grading stopped before it finished this question.") for q in asked
    ]
    return Result.of(source.name, "", waiting, asked)


def _autograde(root: Path, name: str, show_hidden: str) -> None:
    """The results file is true whenever this process is killed."""
    source, started = find(str(root / "source" / "solutions" / name)), time.monotonic()
    result, work = unfinished(source), read_path(root / "submission")
    secrets = tuple(root / name for name in ("source", "submission", "results", "submission_metadata.json"))

    def write(result: Result) -> None:
        with writing(root / "results" / "results.json") as stream:
            stream.write(results_json(result, show_hidden, time.monotonic() - started))

    with open_pool(source, Settings((root / "source" / SEED).read_text("utf-8"), secrets=secrets)) as pool:
        for index, question in enumerate(result.questions):
            graded = pool.grade(Job(work, [question.id]))
            (result.questions[index],) = graded.questions
            result.notes = list(dict.fromkeys(result.notes + graded.notes))
            result.confinement = graded.confinement
            write(result)
        # Tests may share state between questions, so only a run of them all is sure to agree with `batch`.
        write(result := pool.grade(Job(work)))
    print_result(result, source.manifest.title)  # for staff


if __name__ == "__main__":
    try:
        _autograde(Path(sys.argv[1]), *sys.argv[2:])
    except InputError as error:
        sys.exit(str(error))
