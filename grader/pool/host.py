"""The judges' process. It imports the libraries and collects the tests once, and the judges fork from it."""

import gc
import os
import select
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from grader.course.assignment import Assignment
from grader.errors import InputError
from grader.judge.settings import Finished, Job, Settings, course_secrets, layout
from grader.judge.warm_up import warm_up
from grader.pool.local import Opening
from grader.pool.process import Pipes, Process, parent
from grader.sandbox import folders
from grader.sandbox.launch import Template, can_fork, launch

if TYPE_CHECKING:
    from grader.judge.judge import Judge
    from grader.judge.suite import Suite

IDLE_SECONDS = 120  # then a cluster's node, whose client may have been killed, deletes the solution


def _launch(assignment: Assignment, settings: Settings) -> Template:
    secrets = [assignment.folder, *course_secrets(assignment.root)] if assignment.is_authored else []
    return launch(layout(assignment), settings.sandbox, [*secrets, *settings.secrets])


def _collect(assignment: Assignment, seed: str) -> "Suite":
    from grader.judge.suite import Suite  # only now, while the template warms up

    return Suite(assignment, seed)


def _prepare(suite: "Suite", template: Template) -> Template:
    """Give the template what every worker of this suite needs."""
    libraries = suite.libraries()
    warm_up(suite)
    suite.accesses.is_on = False
    template.preload(libraries)
    for files in suite.data.values() if template.ready() != "landlock" else ():
        files.copy_into(template.folder())
    _ = suite.test_code, suite.data  # worked out once, before any fork
    suite.accesses.is_on = True
    gc.freeze()  # or the first collection in each fork would copy every page
    gc.enable()
    return template


def _run(work: Callable[[Pipes, Opening, ExitStack], None]) -> NoReturn:
    gc.disable()  # nothing that is imported here is garbage
    pipes = parent()
    try:
        with ExitStack() as stack, suppress(EOFError, ConnectionError):
            try:
                work(pipes, pipes.receive(), stack)
            except InputError as error:
                pipes.send(error)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)  # unloading torch takes half a second


def _serve(pipes: Pipes, opening: Opening, stack: ExitStack) -> None:
    if opening.temporary_course:
        stack.callback(folders.remove, str(opening.folder.parents[1]))
    assignment, settings = Assignment.load(opening.folder), opening.settings
    template = settings and stack.enter_context(closing(_launch(assignment, settings)))
    suite = _collect(assignment, settings.seed if settings else "")
    commands: dict[str, Callable[[], Any]] = {"points": lambda: suite.points, "set aside": suite.set_aside}
    if settings and template:
        judge, grade_all = _judges(pipes, opening, stack, suite, _prepare(suite, template))

        def jobs() -> Iterator[Job]:
            pipes.send("next")
            while job := pipes.receive():
                yield job
                pipes.send("next")

        def grade() -> str:
            for finished in grade_all(jobs()):
                pipes.send(finished)
            return "done"

        commands |= {"grade": grade, "public hints": judge.public_hints}
    while True:
        pipes.send(commands[pipes.receive()]())
        if (
            opening.temporary_course
            and can_fork()
            and not select.select([pipes.incoming], [], [], IDLE_SECONDS)[0]
        ):
            return


def _judges(
    pipes: Pipes, opening: Opening, stack: ExitStack, suite: "Suite", template: Template
) -> tuple["Judge", Callable[[Iterator[Job]], Iterator[Finished]]]:
    from grader.judge.fresh import run_in_fork
    from grader.judge.judge import Judge
    from grader.pool.forks import Forks

    settings = opening.settings
    assert settings
    if not can_fork():
        judge = Judge(
            suite, settings, template.ready(), stack.enter_context(closing(_Interpreters(opening))).run
        )
        template.close()
        return judge, lambda jobs: map(judge.grade, jobs)
    judge = Judge(suite, settings, template.ready(), lambda request: run_in_fork(suite, template, request))

    def relaunch() -> Template:
        return _prepare(suite, stack.enter_context(closing(_launch(suite.assignment, settings))))

    forks = stack.enter_context(closing(Forks(judge, template, relaunch, opening.processes, pipes)))
    return judge, forks.grade_all


class _Interpreters:
    """With no safe fork, each run collects the tests in a new interpreter, while the next warms up."""

    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._start()

    def _start(self) -> None:
        self._spare = Process("run_once")
        self._spare.send(self._opening)

    def run(self, request: Any) -> Any:
        with closing(process := self._spare):
            self._start()
            process.send(request)
            return process.receive()

    def close(self) -> None:
        self._spare.close()


def _run_once(pipes: Pipes, opening: Opening, stack: ExitStack) -> None:
    assignment, settings = Assignment.load(opening.folder), opening.settings
    assert settings
    template = stack.enter_context(closing(_launch(assignment, settings)))
    suite = _collect(assignment, settings.seed)
    from grader.judge.fresh import run_here

    pipes.send(run_here(suite, _prepare(suite, template), pipes.receive()))


def serve() -> NoReturn:
    _run(_serve)


def run_once() -> NoReturn:
    _run(_run_once)
