"""A judge and a template for each core, forked from the first ones."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any

from grader.errors import InputError
from grader.judge.fresh import run_in_fork
from grader.judge.judge import Judge
from grader.judge.settings import Finished, Job
from grader.pool.process import Pipes
from grader.result import Result
from grader.sandbox.confine import die_with_parent
from grader.sandbox.launch import Template


@dataclass
class _Fork:
    process: Any
    core: int | None
    job: Job | None = None
    told: int = 0  # how much of what is known about the solution it has been sent


def _has_broken_its_judge(result: Result) -> bool:
    """After a fault outside any test, the judge or its template may be beyond use."""
    return any(question.status == "grader_error" and not question.tests for question in result.questions)


class Forks:
    def __init__(
        self,
        judge: Judge,
        template: Template,
        relaunch: Callable[[], Template],
        processes: int | None,
        client: Pipes,
    ) -> None:
        self._judge, self._template, self._relaunch, self._client = judge, template, relaunch, client
        self._cores = os.sched_getaffinity(0)
        self._most = processes or len(self._cores)
        self._forks: dict[Any, _Fork] = {}  # by pipe

    def grade_all(self, jobs: Iterable[Job]) -> Iterator[Finished]:
        for job in jobs:
            finished = [self._collect()] if len(self._busy()) >= self._most else []
            pipe = next((pipe for pipe, fork in self._forks.items() if not fork.job), None) or self._start()
            fork, known = self._forks[pipe], self._judge.known
            with suppress(ConnectionError):  # _collect reports it
                pipe.send((job, dict(islice(known.items(), fork.told, None))))
            fork.job, fork.told = job, len(known)
            yield from finished
        while self._busy():
            yield self._collect()

    def _busy(self) -> list[Any]:
        return [pipe for pipe, fork in self._forks.items() if fork.job]

    def _start(self) -> Any:
        try:
            template = self._template.clone()
        except (RuntimeError, ConnectionError):  # being the largest, it is the first that the system kills
            self._template = self._relaunch()
            template = self._template.clone()
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        # With cores to spare, the system knows better which are idle.
        free = self._cores - {fork.core for fork in self._forks.values()}
        core = min(free) if self._most == len(self._cores) else None
        with theirs, closing(template):
            process = context.Process(target=self._serve, args=(template, theirs, os.getpid(), core))
            process.start()
        self._forks[ours] = _Fork(process, core, told=len(self._judge.known))
        return ours

    def _serve(self, template: Template, pipe: Connection, parent: int, core: int | None) -> None:
        die_with_parent()
        if os.getppid() != parent:
            return
        self._template.close()
        judge = self._judge
        judge.run_afresh = lambda request: run_in_fork(judge.suite, template, request)
        with suppress(EOFError, ConnectionError):
            if core is not None:
                template.pin(core)
            while True:
                job, news = pipe.recv()
                judge.known |= news
                before = len(judge.known)
                try:
                    finished: Finished | InputError = judge.grade(job)
                except InputError as error:
                    finished = error
                pipe.send((finished, dict(islice(judge.known.items(), before, None))))

    def _collect(self) -> Finished:
        pipe, *_ = ready = wait([*self._busy(), self._client.incoming])  # type: ignore[list-item]
        if self._client.incoming in ready:  # type: ignore[comparison-overlap]
            raise EOFError  # it speaks only when asked, so it has gone
        fork = self._forks[pipe]
        job, fork.job = fork.job, None
        assert job and isinstance(pipe, Connection)
        try:
            finished, news = pipe.recv()
            self._judge.known |= news
        except (EOFError, ConnectionError):
            finished = self._judge.unsettled(
                job, "grader_error", "The judge died. Is the machine out of memory?"
            )
        if isinstance(finished, InputError):
            raise finished
        if _has_broken_its_judge(finished.result):
            self._dismiss(pipe)
        return finished

    def _dismiss(self, pipe: Any) -> None:
        self._forks[pipe].process.kill()
        self._forks.pop(pipe).process.join()
        pipe.close()

    def close(self) -> None:
        for pipe in list(self._forks):
            self._dismiss(pipe)
