"""Grade on every core. The libraries are imported and the tests collected once, and then the judges fork."""

import gc
import itertools
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.course.assignment import Assignment
from grader.errors import InputError
from grader.judge.settings import Finished, Job, Settings, course_secrets, layout
from grader.result import Result
from grader.sandbox.launch import Template, can_fork, launch
from grader.submission.model import Submission

if TYPE_CHECKING:
    from grader.judge.judge import Judge

JUDGE_MEMORY_MB = 4096


def start_template(assignment: Assignment, settings: Settings) -> Template:
    secrets = [assignment.folder, *course_secrets(assignment.root)] if assignment.is_authored else []
    secrets += [Path(f"/proc/{os.getpid()}/cmdline")] * any(
        arg.startswith("--se") for arg in sys.argv
    )  # --seed
    return launch(layout(assignment), settings.sandbox, [*secrets, *settings.secrets])


@contextmanager
def open_judge(
    assignment: Assignment, settings: Settings, template: Template | None = None
) -> Iterator["Judge"]:
    with closing(template or start_template(assignment, settings)) as template:
        gc.disable()  # nothing that is imported here is garbage
        try:
            from grader.judge.judge import Judge  # while the template warms up

            judge = Judge(assignment, settings, template)
        finally:
            gc.freeze()
            gc.enable()
        template.ready()
        yield judge


def grade_class(
    assignment: Assignment, submissions: Iterable[Submission], settings: Settings, jobs: int | None
) -> Iterator[Finished]:
    """In the order in which they finish. Each submission is read only when a judge is free for it."""
    waiting = iter(submissions)
    if (first := next(waiting, None)) is not None:
        with open_judge(assignment, settings) as judge:
            yield from map(Finished, grade_jobs(judge, map(Job, itertools.chain([first], waiting)), jobs))


def has_broken_its_judge(result: Result) -> bool:
    """After a fault outside any test, the judge or its template may be beyond use."""
    return any(question.status == "grader_error" and not question.tests for question in result.questions)


def _serve(judge: "Judge", template: Template, pipe: Connection, parent: int, core: int | None) -> None:
    from grader.sandbox.confine import die_with_parent, limit_memory

    die_with_parent()
    if os.getppid() != parent:
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    limit_memory(JUDGE_MEMORY_MB)  # a student chooses the arguments of a swapped-in reference
    judge.bench.template.close()
    judge.bench.template = template
    with suppress(EOFError, ConnectionError):
        if core is not None:
            template.pin(core)
        while True:
            job, judge.hints = pipe.recv()
            try:
                result: Result | InputError = judge.grade(job)
            except InputError as error:
                result = error
            pipe.send((result, judge.hints))


def grade_jobs(judge: "Judge", jobs: Iterable[Job], processes: int | None) -> Iterator[Result]:
    if not can_fork():
        yield from map(judge.grade, jobs)
        return
    cores = os.sched_getaffinity(0)
    processes = processes or len(cores)
    context = multiprocessing.get_context("fork")
    judges: dict[Any, Any] = {}  # by pipe
    places: dict[Any, int | None] = {}  # each one's core
    busy: dict[Any, Job] = {}
    replacements = ExitStack()

    def start() -> Connection:
        try:
            template = judge.bench.template.clone()
        except (RuntimeError, ConnectionError):  # being the largest, it is the first that the system kills
            judge.bench.template = replacements.enter_context(
                closing(start_template(judge.assignment, judge.settings))
            )
            template = judge.bench.template.clone()
        ours, theirs = context.Pipe()
        # With cores to spare, the system knows better which are idle.
        core = min(cores - {places[pipe] for pipe in judges}) if processes == len(cores) else None
        places[ours] = core
        with theirs, closing(template):
            judges[ours] = context.Process(target=_serve, args=(judge, template, theirs, os.getpid(), core))
            judges[ours].start()
        return ours

    def dismiss(pipe: Connection) -> None:
        judges[pipe].kill()
        judges.pop(pipe).join()
        pipe.close()

    def collect() -> Result:
        pipe: Any = wait(list(busy))[0]
        job = busy.pop(pipe)
        try:
            result, hints = pipe.recv()
            judge.hints |= hints
        except (EOFError, ConnectionError):
            result = judge.unsettled(job, "grader_error", "The judge died. Is the machine out of memory?")
        if isinstance(result, InputError):
            raise result
        if has_broken_its_judge(result):
            dismiss(pipe)
        return result

    try:
        for job in jobs:
            finished = [collect()] if len(busy) >= processes else []
            pipe = next((pipe for pipe in judges if pipe not in busy), None) or start()
            with suppress(ConnectionError):  # collect() reports it
                pipe.send((job, judge.hints))
            busy[pipe] = job
            yield from finished
        while busy:
            yield collect()
    finally:
        for pipe in list(judges):
            dismiss(pipe)
        replacements.close()
