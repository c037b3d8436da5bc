"""Prove an assignment sound, by grading its stubs, solution, mistakes and variations as a class."""

from collections.abc import Iterator

from grader.course import build, markers
from grader.course.assignment import Assignment
from grader.course.imports import with_imports
from grader.course.mistakes import Mistake, Variation, load_cases
from grader.judge.settings import Job
from grader.pool.local import Pool
from grader.result import Result
from grader.submission.model import Submission
from grader.verify import rehearsal
from grader.verify.leaks import leaks


def _within_reach(assignment: Assignment, case: Variation, importers: dict[str, set[str]]) -> list[str]:
    """The questions that a change to this one's file could affect."""
    file, questions = assignment.questions[case.question].file, assignment.manifest.questions
    return [
        q.id
        for q in questions
        if q.file in importers.get(file, ()) or not q.names or case.question in assignment.prerequisites(q)
    ]


def _losses(result: Result, allowed: list[str]) -> list[str]:
    return [
        f"{result.student}: {question.id} loses points ({question.status}). "
        + rehearsal.first_failure(question)
        for question in result.questions
        if question.status != "passed" and not question.manual and question.id not in allowed
    ]


def _judge_mistake(mistake: Mistake, result: Result) -> list[str]:
    question = next(question for question in result.questions if question.id == mistake.question)
    if question.status == "grader_error":
        return _losses(result, mistake.also_costs)
    advice = f"\nList {mistake.question} among its `prerequisites`, or it in the mistake's `also_costs`."
    problems = [loss + advice for loss in _losses(result, [mistake.question, *mistake.also_costs])]
    if question.status == "passed":
        problems.append(f"{result.student}: loses no points")
    elif question.hint != mistake.hint:
        problems.append(
            f"{result.student}: gets no hint. Does a mistake with another hint fail in the same way?"
        )
    return problems


def checks(assignment: Assignment, pool: Pool, seeds: int) -> Iterator[tuple[str, list[str]]]:
    """Each claim, with what speaks against it."""
    cases, points = load_cases(assignment), pool.points()
    files = build.student_files(assignment, {id: share.hidden for id, share in points.items()})
    outdated = ", ".join(build.outdated(assignment, files))
    yield "the generated files are current", [f"Run `grader build` to renew {outdated}"] if outdated else []
    yield (
        "they hold no solution line or hidden test",
        leaks(assignment, files) or leaks(assignment, build.files_in(assignment.student_folder)),
    )

    def label(case: Variation) -> str:
        return f"{'mistake' if isinstance(case, Mistake) else 'variation'} {case.question}, {case.name!r}"

    def job(student: str, sources: dict[str, str], seed: str = "") -> Job:
        return Job(Submission(student=student, files=sources), seed=seed)

    names = [f"solution, seed {n}" for n in range(seeds)]
    jobs = [job("stubs", markers.stubs(assignment))]
    jobs += [job(name, assignment.sources, str(n or "")) for n, name in enumerate(names)]
    importers: dict[str, set[str]] = {}
    for file in assignment.answer_files:
        for imported in with_imports([file], assignment.sources, assignment.sources.__getitem__):
            importers.setdefault(imported, set()).add(file)
    for case in (*cases.mistakes, *cases.variations):
        submission = Submission(student=label(case), files=case.apply(assignment, assignment.sources))
        jobs.append(Job(submission, _within_reach(assignment, case, importers)))
    results = {finished.result.student: finished.result for finished in pool.grade_all(jobs)}
    # A question with no definitions of its own cannot be seen to be unattempted, nor can all of a notebook's.
    plain = {
        q.id for q in assignment.manifest.questions if q.names and q.file.endswith(".py") and not q.manual
    }
    blank = [
        q for q in results["stubs"].questions if q.score or q.id in plain and q.status != "not_attempted"
    ]
    yield (
        "the stubs score 0",
        [f"{q.id} is {q.status} with {q.score:g} points, not unattempted" for q in blank],
    )
    losses = next(filter(None, (_losses(results[name], []) for name in names)), [])
    yield f"the solution earns every point on each seed ({seeds})", losses
    total = sum(assignment.questions[id].points for id in points)
    exposed = [id for id, share in points.items() if share.sealed < round(assignment.questions[id].points, 2)]
    where = f"; tests of {', '.join(exposed)} run in the worker" if exposed else ""
    yield f"{sum(share.sealed for share in points.values()):g} of {total:g} points are sealed{where}", []
    if losses:  # every case is made from the solution, and would only repeat them
        return
    yield (
        "the solution passes the public tests in the students' copy",
        rehearsal.problems(assignment, files, results[names[0]]),
    )
    yield (
        f"known mistakes ({len(cases.mistakes)}) lose points and get their own hints",
        [
            problem
            for mistake in cases.mistakes
            for problem in _judge_mistake(mistake, results[label(mistake)])
        ]
        + (["two cases of one question have the same name"] if len(results) < len(jobs) else []),
    )
    yield (
        f"right variations ({len(cases.variations)}) earn every point",
        [problem for variation in cases.variations for problem in _losses(results[label(variation)], [])],
    )
