"""A pytest plugin that grades one submission with no boundary: `student` is a direct import of its files."""

import json
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from grader.course.assignment import Assignment
from grader.judge import plugin
from grader.judge.direct import Answers, Modules
from grader.wire.randomness import seed_generators


def pytest_addoption(parser: pytest.Parser) -> None:
    for option in "--assignment", "--submission", "--scores":
        parser.addoption(option, type=Path)
    parser.addoption("--question")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Scorer(config))


def _mark(item: Any) -> pytest.Mark:
    return item.get_closest_marker("question")


class Scorer:
    """Adds up the points by itself, so that agreeing with the judge means something."""

    def __init__(self, config: pytest.Config) -> None:
        self.options, self.assignment = config.option, Assignment.load(config.option.assignment)
        submitted = {path.name: path.read_text("utf-8") for path in self.options.submission.glob("*.py")}
        self.modules = Modules(self.options.submission, self.assignment.sources | submitted)
        self.passed: set[str] = set()

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self.options.question in (None, _mark(item).args[0])]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        seed_generators(plugin.seed_for(item, "generators"))
        files = plugin.search_order(self.assignment, _mark(item).args[0])
        item.config.stash[plugin.STUDENT] = Answers(self.modules, files)
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self.passed.add(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        scores = {}
        for id, question in self.assignment.questions.items():
            if items := [item for item in session.items if _mark(item).args[0] == id]:
                functions = {item: item.nodeid.partition("[")[0] for item in items}
                cases = Counter(functions.values())
                weights = {i.nodeid: _mark(i).kwargs.get("weight", 1) / cases[functions[i]] for i in items}
                earned = sum(weight for test, weight in weights.items() if test in self.passed)
                scores[id] = question.points * earned / sum(weights.values())
        files = sorted({str(item.path) for item in session.items})
        self.options.scores.write_text(json.dumps([scores, files]))
        if session.exitstatus == pytest.ExitCode.TESTS_FAILED:
            session.exitstatus = pytest.ExitCode.OK
