"""Run one test here in the judge, with the student's code in a worker."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from grader.judge import plugin
from grader.judge.failures import Failure, Undefined, describe
from grader.judge.suite import Suite
from grader.judge.tests import Test
from grader.limits import Limits
from grader.sandbox import placement
from grader.sandbox.judge_link import JudgeLink, sealed_test
from grader.sandbox.supervisor import Supervisor
from grader.sandbox.watchdog import BACKSTOP_FACTOR, Runaway, Stopped
from grader.wire.inexact import Inexact
from grader.wire.randomness import seed_generators, seed_unseeded

JUDGE_SECONDS = 20  # of the judge's own CPU time in one test, beyond the worker's limit
OF_OWN_PROCESS = ("process_time", "process_time_ns", "thread_time", "getrusage", "sys.modules")


class SealedTest:
    def __init__(self, suite: Suite, test: Test, seed: str, limits: Limits) -> None:
        self._suite, self._test, self._seed, self._limits = suite, test, seed, limits
        self._assignment = suite.assignment
        self._question = suite.assignment.questions[test.question]
        self._refusal: Inexact | None = None
        self._asked: set[str] = set()  # the names that the test has taken from `student`
        self.called: set[str] = set()  # the swapped names that the student's code has used

    def run(
        self,
        worker: Supervisor,
        callables: frozenset[str],
        swapped: frozenset[str],
        may_answer: bool,
        workers_are_nobody: bool,
        upcoming: Test | None,
    ) -> Failure | None:
        """Raises Stopped or Inexact. Without `may_answer`, calls to swapped names are only noted."""
        if path := self._suite.imported_answer(self._test):
            self._refuse_import(path)
        if measure := _measures_own_process(self._suite.items[self._test]):
            self._refuse(f"it uses {measure}, which would see the judge and not the student's code")
        self._swapped, self._may_answer, self._callables = swapped, may_answer, callables
        worker.before_talking = lambda: self._before_talking(workers_are_nobody)
        seed = self._seed_generators()
        with sealed_test(worker, seed, {"reference": self._call_reference}) as link:
            error = self._run(_Student(self, link), upcoming)
        worker.before_talking = lambda: None
        for problem in filter(None, (self._refusal, link.refusal, worker.stopped)):
            raise problem
        if isinstance(error, Stopped | Inexact):
            raise error
        if error is None:
            return None
        return describe(error, vars(error).get("frames", ()), "is_remote" in vars(error))

    def passes_in_one_process(self, upcoming: Test | None) -> bool:
        """With the solution as the student, and no wire."""
        self._seed_generators()
        return self._run(self._suite.references[self._test.question], upcoming) is None

    def _seed_generators(self) -> int:
        seed_generators(seed := self._test.seed(self._seed, "generators"))
        seed_unseeded(self._test.seed(self._seed, "entropy"))
        return seed

    def _run(self, student: Any, upcoming: Test | None) -> BaseException | None:
        suite, stash = self._suite, self._suite.session.config.stash
        stash[plugin.STUDENT], stash[plugin.REFERENCE] = student, suite.references[self._test.question]
        stash[plugin.RNG_SEED] = self._test.seed(self._seed, "rng")
        suite.accesses.begin_test()
        suite.accesses.refuse, suite.imports.on_import = self._refuse, self._refuse_import
        try:
            with _time_limit(self._limits):
                seed, following = (
                    self._test.seed(self._seed, "examples"),
                    suite.items[upcoming] if upcoming else None,
                )
                return suite.session.run(suite.items[self._test], seed, following)
        finally:
            suite.accesses.refuse = suite.imports.on_import = lambda _: None

    def _refuse(self, reason: str) -> NoReturn:
        self._refusal = self._refusal or Inexact(reason)
        raise self._refusal

    def _refuse_import(self, path: str) -> NoReturn:
        file = os.path.relpath(path, self._assignment.folder)
        self._refuse(
            f"it imports or reads {file}, which in the judge is the solution's and not the student's"
        )

    def _before_talking(self, workers_are_nobody: bool) -> None:
        accesses = self._suite.accesses
        if accesses.has_moved and os.getcwd() != accesses.own_folder:
            self._refuse("it changes the working folder, and the student's code would not follow")
        if accesses.has_shared and workers_are_nobody:
            placement.hand_over(accesses.shared)
            accesses.has_shared = False

    def find(self, link: JudgeLink, name: str) -> Any:
        self._asked.add(name)
        if name in self._callables:
            return link.definition(name)
        if not name.startswith("__"):
            owner = self._assignment.owners.get(name)
            files = [owner.file] if owner else plugin.search_order(self._assignment, self._question.id)
            if found := link.ask("find", tuple(files), name):
                return found[0]
        raise Undefined(name)

    def _may_stand_in(self, name: str) -> bool:
        # What a test calls itself must be the student's own, all the way down.
        if not self._may_answer or name not in self._swapped or name in self._asked:
            return False
        if self._question.names:
            return True
        # This question is about other questions' code, which is helped only with its own prerequisites.
        owners = self._assignment.owners
        callers = (owners[asked] for asked in self._asked if asked in owners)
        return any(owners[name].id in self._assignment.prerequisites(caller) for caller in callers)

    def _call_reference(self, name: str, args: Any, kwargs: Any) -> tuple[Any, ...]:
        self.called |= {name} & self._swapped
        if not self._may_stand_in(name):
            return ()
        reference = self._suite.references[self._assignment.owners[name].id]
        return (getattr(reference, name)(*args, **dict(kwargs)),)


class _Student:
    """The `student` fixture."""

    def __init__(self, test: SealedTest, link: JudgeLink) -> None:
        self._test, self._link = test, link

    def __getattr__(self, name: str) -> Any:
        return self._test.find(self._link, name)


def _measures_own_process(item: Any) -> str:
    """The first such thing that the test's own body names."""
    names = set(getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ()))
    return next((measure for measure in OF_OWN_PROCESS if names.issuperset(measure.split("."))), "")


@contextmanager
def _time_limit(limits: Limits) -> Iterator[None]:
    """A student's values can keep the test, or the reference, busy for ever."""

    def stop(*_: Any) -> None:
        raise Runaway("timeout", "Checking your result never ended.")

    if not hasattr(signal, "setitimer"):
        yield
        return
    seconds = {
        signal.ITIMER_PROF: limits.cpu_seconds + JUDGE_SECONDS,
        signal.ITIMER_REAL: 2 * BACKSTOP_FACTOR * max(limits.cpu_seconds, 1),
        # No handler runs during a loop in C. This timer's signal has none, and ends the process.
        signal.ITIMER_VIRTUAL: 2 * (limits.cpu_seconds + JUDGE_SECONDS),
    }
    for number in signal.SIGPROF, signal.SIGALRM:
        signal.signal(number, stop)
    for timer, limit in seconds.items():
        signal.setitimer(timer, limit)
    try:
        yield
    finally:
        for timer in seconds:
            signal.setitimer(timer, 0)
