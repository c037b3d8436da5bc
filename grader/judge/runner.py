"""Run tests against one program, starting a worker whenever the last one cannot be used again."""

import signal
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader.course.assignment import Question
from grader.judge import plugin
from grader.judge.bench import Bench, Unloadable
from grader.judge.outcome import Attempt, Outcome, Undefined, explain
from grader.judge.suite import Test
from grader.limits import Limits
from grader.sandbox.judge_link import JudgeLink, sealed_test
from grader.sandbox.supervisor import Supervisor, TemplateDied
from grader.sandbox.watchdog import BACKSTOP_FACTOR, Stopped
from grader.wire.randomness import seed_generators

MAX_TIMEOUTS = 2  # in one attempt at one question
IMPORT_SECONDS = 20
JUDGE_SECONDS = 20  # of the judge's own CPU time in one test, beyond the worker's limit
# After this many statements have been stopped, those of these kinds are no longer tried.
GIVE_UP_ON = {3: "other", 6: "assignment"}
MAX_STOPPED_STATEMENTS, MAX_LOAD_FACTOR = 10, 10


class _Student:
    """The `student` fixture."""

    def __init__(self, runner: "Runner", link: JudgeLink, question: Question, allowed: set[str]) -> None:
        self._runner, self._link, self._question, self._allowed = runner, link, question, allowed

    def __getattr__(self, name: str) -> Any:
        self._allowed.discard(name)  # what a test calls itself must be the student's own, all the way down
        if name in self._runner.defined:
            return self._link.definition(name)
        if name not in self._runner.bench.owners and not name.startswith("__"):
            files = plugin.search_order(self._runner.bench.assignment, self._question.id)
            if found := self._link.ask("find", tuple(files), name):
                return found[0]
        raise Undefined(f"`{name}` is not defined.")


class Runner:
    def __init__(self, bench: Bench, files: Any, is_staff: bool = False) -> None:
        self.bench, self.defined, self.notes = bench, frozenset[str](), list[str]()
        self._limits = bench.assignment.limits()
        self._skipped: dict[tuple[str, int], str] = {}
        self._is_watched = False
        self._loaded: frozenset[str] | None = None  # the swaps that the worker was loaded with
        self._has_seen_hidden = False
        self._worker, self.program, self._encoded = bench.compile(files, is_staff)

    def attempt(
        self, questions: Sequence[Question], swapped: Collection[str] = (), lend: bool = True
    ) -> dict[str, Attempt]:
        """With `lend` the reference answers for the swapped definitions; without, calls are only noted."""
        attempts = {question.id: Attempt() for question in questions}
        may_defer = lend and not swapped
        # What a public test prints is shown to the student, so no worker runs one after a hidden test.
        for hidden in (False, True):
            for question in questions:
                before = (attempts.get(id) for id in self.bench.assignment.prerequisites(question))
                if may_defer and any(attempt and attempt.count("timeout") for attempt in before):
                    attempts.pop(question.id, None)  # it would only meet the same endless loop
                if (attempt := attempts.get(question.id)) is None:
                    continue
                for test in self.bench.suite.tests[question.id]:
                    if test.hidden == hidden:
                        attempt.outcomes[test] = self._run(test, attempt, frozenset(swapped), lend)
                if self._loaded is not None and self._worker.is_spent():
                    self._worker.close()
        return attempts

    def _run(self, test: Test, attempt: Attempt, swapped: frozenset[str], lend: bool) -> Outcome:
        question, suite = test.question, self.bench.suite
        if attempt.count("timeout") >= MAX_TIMEOUTS:
            return Outcome("timeout", "Not run, because two tests of this question ran out of time.")
        if banned := next((outcome for outcome in attempt.outcomes.values() if outcome.is_banned), None):
            return Outcome("failed", banned.message, is_banned=True)
        limits, allowed = self.bench.limits[question.id], set(swapped if lend else ())
        worker = self._prepare(limits.memory_mb, swapped, test.hidden)
        worker.begin(limits, question.banned)
        called: set[str] = set()
        operations = {"reference": partial(self._call_reference, called, swapped, allowed)}
        suite.config.stash[plugin.REFERENCE] = self.bench.references[question.id]
        outcome = Outcome("passed")
        seed = plugin.seed_for(test.item, "generators")
        seed_generators(seed)
        with sealed_test(worker, seed, operations) as link:
            try:
                with _cpu_guard(limits):
                    backstop = 2 * BACKSTOP_FACTOR * max(limits.cpu_seconds, 1)
                    suite.run(test, _Student(self, link, question, allowed), backstop)
                if worker.stopped:
                    raise worker.stopped
                if link.refusal:
                    raise link.refusal
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                outcome = explain(link.refusal or worker.stopped or error, self.program, limits)
                outcome.printed = worker.watchdog.printed
        if isinstance(worker.stopped, TemplateDied):
            raise RuntimeError(worker.stopped.message)
        attempt.called |= called
        if outcome.status == "out_of_memory":
            worker.close()
        return outcome

    def _call_reference(
        self, called: set[str], swapped: frozenset[str], allowed: set[str], name: str, args: Any, kwargs: Any
    ) -> tuple[Any, ...]:
        called |= {name} & swapped
        if name not in allowed:
            return ()
        return (getattr(self.bench.references[self.bench.owners[name].id], name)(*args, **dict(kwargs)),)

    def _prepare(self, memory_mb: float, swapped: frozenset[str], hidden: bool) -> Supervisor:
        is_tainted = self._loaded is not None and (
            self._loaded != swapped or self._has_seen_hidden and not hidden
        )
        if is_tainted and not self._worker.is_for_staff or self._worker.memory_mb != memory_mb:
            self._worker.close()
        while self._worker.is_closed or self._loaded is None:
            if self._worker.is_closed:
                self._worker = self.bench.new_worker(memory_mb)
                self._loaded, self._has_seen_hidden = None, False
            self._load(swapped)
        self._has_seen_hidden |= hidden
        return self._worker

    def _load(self, swapped: frozenset[str]) -> None:
        """At first under one limit. If that is too little, under one for each statement."""
        running: list[tuple[str, int]] = []
        seen: set[tuple[str, int]] = set()
        for_imports = replace(self._limits, cpu_seconds=IMPORT_SECONDS)

        def on_statement(module: str, index: int) -> Limits | None:
            statement = self.program.modules[module][index]
            running[:] = [(module, index)]
            is_new = running[0] not in seen
            seen.add(running[0])
            if (
                is_new
                and self._worker.watchdog.spent()
                < MAX_LOAD_FACTOR * self._limits.cpu_seconds + IMPORT_SECONDS
            ):
                return for_imports if statement.kind == "import" else self._limits
            return None

        try:
            watch = on_statement if self._is_watched else None
            self.defined, notes = self._worker.load(
                self._encoded, self._limits, self._skipped, swapped, watch
            )
        except Stopped as stop:
            if stop.status == "grader_error":
                raise RuntimeError(stop.message) from None
            if self._is_watched:
                self._skip(running, stop)
            self._is_watched = True
        else:
            self._loaded = swapped
            if not swapped:
                self.notes = [*filter(None, self._skipped.values()), *notes]

    def _skip(self, running: list[tuple[str, int]], stop: Stopped) -> None:
        stopped = sum(map(bool, self._skipped.values())) + 1
        if not running or running[0] in self._skipped or stopped > MAX_STOPPED_STATEMENTS:
            raise Unloadable(f"Its code cannot be imported. {stop.message}")
        module, index = running[0]
        self._skipped[module, index] = (
            f"{self.program.modules[module][index].quoted} was skipped. {stop.message}"
        )
        if kind := GIVE_UP_ON.get(stopped):
            self._skipped[module, index] += " So were the top-level statements like it."
            for name, statements in self.program.modules.items():
                start = index if name == module else 0
                later = (i for i in range(start, len(statements)) if statements[i].kind == kind)
                self._skipped = dict.fromkeys(((name, i) for i in later), "") | self._skipped


@contextmanager
def _cpu_guard(limits: Limits) -> Iterator[None]:
    """A student's values can keep the test, or the reference, busy for ever."""

    def stop(*_: Any) -> None:
        raise Stopped("timeout", "Checking your result never ended.")

    if not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, limits.cpu_seconds + JUDGE_SECONDS)
    # No handler runs during a loop in C. This signal has none, and ends the judge.
    signal.setitimer(signal.ITIMER_VIRTUAL, 2 * (limits.cpu_seconds + JUDGE_SECONDS))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
