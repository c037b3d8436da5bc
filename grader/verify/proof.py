"""Prove an assignment sound, by grading its stubs, solution, mistakes and variations as a class."""

from collections.abc import Iterator

from grader.course import build, markers
from grader.course.assignment import Assignment
from grader.course.mistakes import Mistake, Variation, load_cases
from grader.judge.judge import Judge
from grader.judge.settings import Job
from grader.pool.local import grade_jobs
from grader.result import Result
from grader.submission.model import Submission
from grader.verify.leaks import leaks


def _within_reach(assignment: Assignment, case: Variation) -> list[str]:
    """The questions that a change to this one's file could affect."""
    for file in (files := [assignment.questions[case.question].file]):
        files += [
            name for name, text in assignment.sources.items() if file[:-3] in text and name not in files
        ]
    questions = assignment.manifest.questions
    return [
        q.id
        for q in questions
        if q.file in files or not q.names or case.question in assignment.prerequisites(q)
    ]


def _losses(result: Result, allowed: list[str]) -> list[str]:
    return [
        f"{result.student}: {question.id} loses points ({question.status}). "
        + next(
            (f"{t.title}\n{t.location} {t.message}" for t in question.tests if t.status != "passed"),
            question.message,
        )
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


def checks(judge: Judge, seeds: int, processes: int | None) -> Iterator[tuple[str, list[str]]]:
    """Each claim, with what speaks against it."""
    assignment, cases = judge.assignment, load_cases(judge.assignment)
    files = build.student_files(assignment, judge.bench.suite.hidden_points())
    outdated = ", ".join(build.outdated(assignment, files))
    yield "the generated files are current", [f"Run `grader build` to renew {outdated}"] if outdated else []
    folder = assignment.student_folder
    on_disk = Assignment(folder, assignment.manifest).files() if folder.is_dir() else []
    committed = {path.relative_to(folder).as_posix(): path.read_bytes() for path in on_disk}
    yield (
        "they hold no solution line or hidden test",
        leaks(assignment, files) or leaks(assignment, committed),
    )

    def label(case: Variation) -> str:
        return f"{'mistake' if isinstance(case, Mistake) else 'variation'} {case.question}, {case.name!r}"

    def job(student: str, sources: dict[str, str], seed: str = "") -> Job:
        return Job(Submission(student=student, files=sources), seed=seed, diagnose=False)

    names = [f"solution, seed {n}" for n in range(seeds)]
    jobs = [job("stubs", markers.stubs(assignment))]
    jobs += [job(name, assignment.sources, str(n or "")) for n, name in enumerate(names)]
    for case in (*cases.mistakes, *cases.variations):
        submission = Submission(student=label(case), files=case.apply(assignment, assignment.sources))
        jobs.append(Job(submission, _within_reach(assignment, case)))
    results = {result.student: result for result in grade_jobs(judge, jobs, processes)}
    blank = [q for q in results["stubs"].questions if not q.manual and q.status != "not_attempted"]
    yield (
        "the stubs score 0",
        [f"{q.id} is {q.status} with {q.score:g} points, not unattempted" for q in blank],
    )
    losses = next(filter(None, (_losses(results[name], []) for name in names)), [])
    yield f"the solution earns every point on each seed ({seeds})", losses
    if losses:  # every case is made from the solution, and would only repeat them
        return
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
