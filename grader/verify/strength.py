"""How strong a suite is: grade the solution's mutants as a class, and see which keep full marks."""

from collections.abc import Iterator

from grader.course import source_notebook
from grader.course.assignment import Assignment
from grader.course.mistakes import load_cases
from grader.judge.settings import Job
from grader.pool.local import Pool
from grader.program.model import is_notebook
from grader.result import UNSETTLED
from grader.submission.model import Submission
from grader.verify.mutants import Mutant, mutants

REQUIRED_PERCENT = 98


def _diff(mutant: Mutant) -> str:
    lines = [f"- {line.strip()}" for line in mutant.before.split("\n")] + [f"+ {mutant.after.strip()}"]
    place = f"{mutant.file}:{mutant.line}"
    if is_notebook(mutant.file):
        place = source_notebook.locate(mutant.file, mutant.source, mutant.line)
    return "\n".join([f"{place}  {mutant.name}", *lines])


def checks(assignment: Assignment, pool: Pool) -> Iterator[tuple[str, list[str], bool]]:
    """Each claim, its details, and whether it holds."""
    found = mutants(assignment)
    set_aside = {name for entry in load_cases(assignment).equivalents for name in entry.mutants}

    def job(number: int, mutant: Mutant) -> Job:
        # Only its own question: the others would get the reference in its place.
        # A notebook runs whole in any case, and often tests one answer in several questions.
        owner = None if is_notebook(mutant.file) else assignment.owners.get(mutant.definition)
        submission = Submission(student=str(number), files=assignment.sources | {mutant.file: mutant.source})
        return Job(submission, [owner.id] if owner else None, diagnose=False)

    survivors, unsettled, crashed = [], [], 0
    for finished in pool.grade_all(job(*pair) for pair in enumerate(found)):
        result = finished.result
        statuses = {question.status for question in result.questions if not question.manual}
        if statuses == {"passed"}:
            survivors.append(found[int(result.student)])
        elif statuses & UNSETTLED:
            unsettled.append(found[int(result.student)])
        elif statuses - {"passed"} == {"error"}:
            crashed += 1
    missed = sorted(mutant for mutant in survivors if mutant.name not in set_aside) + unsettled
    total = len(found) - sum(mutant.name in set_aside for mutant in survivors)
    caught = total - len(missed)
    claim = (
        f"{caught} of {total} mutants are caught ({100 * caught / (total or 1):.1f}%; {crashed} just raise)"
    )
    claim += f", and {len(found) - total} more are set aside as equivalent"
    advice = ["Add a test for each, or list it under [[equivalent]] in mistakes.toml."] if missed else []
    yield claim, [*map(_diff, missed), *advice], 100 * caught >= REQUIRED_PERCENT * total
    if stale := sorted(set_aside - {mutant.name for mutant in survivors}):
        yield "every mutant that is set aside exists and survives", stale, False
