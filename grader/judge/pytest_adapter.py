"""Collect tests once, and then run them one at a time. The only module that uses pytest's private names."""

import ast
import contextlib
import io
import logging
import os
import sys
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import _pytest.assertion.rewrite
import _pytest.logging
import pytest
from _pytest.config import _prepareconfig
from _pytest.runner import SetupState
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from grader.judge import plugin

UNUSED_PLUGINS = "cacheprovider faulthandler junitxml pastebin stepwise threadexception unraisableexception"
# Installed plugins that would time, reorder, measure or repeat tests.
MEDDLING_PLUGINS = "backgrade timeout xdist xdist.looponfail pytest_cov randomly random_order rerunfailures"


@dataclass
class Options:
    """The same in the judge and in a worker, so that both find the same tests."""

    files: list[str]  # and folders, by their names within the assignment
    settings: str = ""  # the assignment's own pytest.ini, if it has one
    import_folders: list[str] = field(default_factory=list)
    has_doctests: bool = False
    loads_plugins: bool = False


def function_of(item: pytest.Item, folder: Path) -> str:
    """Its node id within the assignment, less the id of its case."""
    return node_id(item, folder).partition("[")[0]


def node_id(item: pytest.Item, folder: Path) -> str:
    return f"{item.path.relative_to(folder).as_posix()}::{item.nodeid.partition('::')[2]}"


def fixture_files(item: pytest.Item) -> set[str]:
    """Where the fixtures that it uses are defined."""
    found = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {}).values()
    return {
        getattr(fixture.func, "__globals__", {}).get("__file__", "")
        for fixtures in found
        for fixture in fixtures
    }


def is_set_aside(item: pytest.Item) -> bool:
    """Whether a mark says that it is not expected to pass."""
    owners = getattr(item, "obj", None), getattr(item, "cls", None)
    flags = "__unittest_skip__", "__unittest_expecting_failure__"
    is_skipped = any(getattr(owner, flag, False) for owner in owners for flag in flags)
    return bool(is_skipped or evaluate_skip_marks(item) or evaluate_xfail_marks(item))


def rewrite_tests_with(transformer: ast.NodeTransformer) -> None:
    """It follows pytest's own rewriting of each module of tests, so no message shows its work."""
    rewrite_asserts = _pytest.assertion.rewrite.rewrite_asserts

    def rewrite(module: ast.Module, *args: Any) -> None:
        rewrite_asserts(module, *args)
        transformer.visit(module)

    vars(_pytest.assertion.rewrite)["rewrite_asserts"] = rewrite


def _root_cause(error: BaseException) -> BaseException:
    """pytest wraps an error that it meets in collecting."""
    is_wrapper = type(error).__module__.startswith("_pytest")
    return error.__cause__ if is_wrapper and error.__cause__ else error


# pytest opens the null device for its log, which a worker that may write no file cannot do.
vars(_pytest.logging)["_FileHandler"] = lambda *args, **kwargs: logging.NullHandler()


class Session:
    def __init__(self, folder: Path, root: Path, options: Options, plugins: Sequence[object] = ()) -> None:
        self.items: list[pytest.Item] = []
        self.problems: dict[Path, tuple[BaseException, str]] = {}  # each error in collecting, and its report
        self._folder = folder
        self._errors: list[BaseException] = []
        self._has_passed = False
        sys.path[:0] = [str(folder / name) for name in options.import_folders]
        for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            os.environ.pop(variable, None)  # nobody's habits may change a grade
        args = [str(folder / name) for name in options.files]
        args += ["-c", str(folder / options.settings) if options.settings else os.devnull, "-oaddopts="]
        args += [f"--rootdir={folder if options.settings else root}", f"--confcutdir={folder}"]
        args += ["--import-mode=importlib", "--capture=no", "--tb=short", "-qq"]
        args += [f"-pno:{name}" for name in f"{UNUSED_PLUGINS} {MEDDLING_PLUGINS}".split()]
        args += ["--doctest-modules"] if options.has_doctests else []
        args += [] if options.loads_plugins else ["--disable-plugin-autoload"]
        with contextlib.redirect_stdout(io.StringIO()):
            try:
                self.config = _prepareconfig(args, [plugin, self, *plugins])
                self.config.addinivalue_line("markers", "timeout(seconds): the time that this test may take")
                self.config._do_configure()
                self._session = pytest.Session.from_config(self.config)
                self.config.hook.pytest_sessionstart(session=self._session)
                self.items = list(self._session.perform_collect())
            except Exception as error:
                self.problems.setdefault(folder, (_root_cause(error), str(error)))
        for item in self.items:  # writing up a failure is slow, and nobody reads it
            vars(item).update(dict.fromkeys(("repr_failure", "_repr_failure_py"), lambda *_, **__: ""))
        if self.items and not any("caplog" in getattr(item, "fixturenames", ()) for item in self.items):
            # Nor does anybody read the log, for which pytest visits each of torch's loggers six times a test.
            self.config.pluginmanager.unregister(name="logging-plugin")
            logging.getLogger().addHandler(logging.NullHandler())

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if not report.passed:
            excinfo = getattr(getattr(report, "call", None), "excinfo", None)
            error = _root_cause(excinfo.value) if excinfo else RuntimeError(report.longreprtext)
            self.problems[collector.path] = error, f"{report.nodeid}\n{report.longreprtext}"
        return report

    def problem_with(self, function: str) -> BaseException | None:
        """Why this test was not collected."""
        path = self._folder / function.partition("::")[0]
        return next(
            (self.problems[place][0] for place in (path, *path.parents) if place in self.problems), None
        )

    def use_temporary_folder(self, folder: Path) -> None:
        """For tmp_path and its relatives. The folder is made when a test first needs it."""
        if factory := getattr(getattr(self, "config", None), "_tmp_path_factory", None):
            factory._given_basetemp, factory._basetemp = folder, None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if report.passed:
            self._has_passed |= call.when == "call"
        else:
            self._errors.append(call.excinfo.value if call.excinfo else AssertionError(report.longreprtext))
        return report

    def run(
        self, item: pytest.Item, seed: int = 0, upcoming: pytest.Item | None = None
    ) -> BaseException | None:
        """The first thing that went wrong. Only the fixtures that the upcoming test shares outlast it."""
        self._errors, self._has_passed = [], False
        self._leave_all_but(item)
        _steady_hypothesis(item, seed)
        try:
            self.config.hook.pytest_runtest_protocol(item=item, nextitem=upcoming)
        except BaseException as error:  # pytest lets through what would end a session
            self._errors.append(error)
        if self._errors or not self._has_passed:
            return self._errors[0] if self._errors else AssertionError("The test did not run.")
        return None

    def run_apart(self, item: Any) -> BaseException | None:
        """With no fixtures, and leaving those of the other tests as they are."""
        state, self._session._setupstate = self._session._setupstate, SetupState()
        item.fixturenames[:] = []
        try:
            return self.run(item)
        finally:
            self._session._setupstate = state

    def _leave_all_but(self, item: pytest.Item | None) -> None:
        with contextlib.suppress(
            Exception, pytest.fail.Exception
        ):  # the test that was to end them was not run
            self._session._setupstate.teardown_exact(item)

    def finish(self) -> None:
        self._leave_all_but(None)


def _steady_hypothesis(item: pytest.Item, seed: int) -> None:
    """Its examples are seeded, no clock decides a verdict, and no time is spent shrinking a failure."""
    test = getattr(item, "function", None)
    if test and (settings := getattr(test, "_hypothesis_internal_use_settings", None)):
        import hypothesis

        vars(hypothesis.core)["global_force_seed"] = seed
        test._hypothesis_internal_use_settings = hypothesis.settings(
            settings,
            deadline=None,
            database=None,
            phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
