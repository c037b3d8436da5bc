"""Where each test's names come from, and which answers each question rests on."""

import ast
import builtins
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from grader.course.importers.labs import Case, Lab, Manual, Tested
from grader.course.importers.steps import Step, steps
from grader.course.names import import_of, needed
from grader.course.source_notebook import Cell
from grader.program.statements import stored_names

HELPERS = "from cell_checks import Variables, assert_no_stderr, assert_prints, assert_shows, failing_as"
NOSE = re.compile(r"\bnose\.tools\b")
# A numeric constant, a tolerance, or a maker of assertions. Students may be meant to change other variables.
FOR_CHECKING = re.compile(
    r"(?:[A-Z_]+|\w*(?:tol|eps)\w*) *= *[\d.][\d.e_-]*" r"|\w+ *= *(?:unittest\.)?TestCase\(.*\)"
)
CHECKS = re.compile(r"\bassert|AssertionError|close\(")
IS_DEFINED = re.compile(r"""("\w+"|'\w+') in (?:globals|locals|vars|dir)\(\)(?![.\[])""")
INTROSPECTS = re.compile(
    r"(?<![\w.])(?:(?:globals|locals|vars|dir)\(\)|eval\(|exec\(|global |NameError)|__main__"
)


@dataclass
class Needs:
    """What one test must have, in order to run outside the notebook."""

    imports: dict[str, str] = field(default_factory=dict)  # by name
    copied: list[Step] = field(
        default_factory=list
    )  # given functions and constants, and earlier tests' set-up
    taken: dict[str, Step | None] = field(default_factory=dict)  # from the student, each with what binds it
    looked_up: dict[str, Step | None] = field(default_factory=dict)  # names that it has only in strings
    is_judged_there: bool = False  # a function of the notebook's makes its checks, so it cannot be sealed
    needs_namespace: bool = False  # it only means the same among the notebook's own names


class Flow:
    def __init__(self, lab: Lab, folder: Path) -> None:
        self._lab = lab
        self.steps: list[Step] = []
        self._start: dict[Tested | Case, int] = {}
        for item in lab.items:
            cells = [item] if isinstance(item, Cell) else item.answer if isinstance(item, Manual) else []
            for cell in (cell for cell in cells if cell.kind == "code"):
                self.steps += steps(cell.source, cell.number, folder)
            if isinstance(item, Tested):
                self._add_tests(item, folder)
        self._helpers = next(steps(HELPERS, 0, folder))
        self._notebook = [step for step in self.steps if not step.case]
        answers = {
            name for step in self._notebook if step.is_answer and step.is_definition for name in step.binds
        }
        for step in (step for step in self.steps if step.case):
            step.binds -= answers  # a test that replaces an answer puts it back
        if lab.tests_are_cells:
            self._keep_what_the_notebook_needs()

    def _add_tests(self, question: Tested, folder: Path) -> None:
        self._start[question] = len(self.steps)
        for case in question.cases:
            case.code = IS_DEFINED.sub(r"hasattr(student, \1)", NOSE.sub("nose_tools", case.code))
            self._start[case] = len(self.steps)
            for step in steps(case.code, case.cell, folder):
                step.question, step.case = question, case
                self.steps.append(step)

    def _keep_what_the_notebook_needs(self) -> None:
        """Test cells leave the notebook. What they set for later cells, or do to its objects, must stay."""
        wanted, tested = set[str](), set[str]()
        variables = {name for step in self._notebook if not step.is_import for name in step.binds}
        for step in reversed(self.steps):
            if step.case and not step.case.hidden and not step.is_assertion:
                step.is_kept = bool(step.binds & wanted or step.changes & variables & (wanted | tested))
            if step.case:
                tested |= step.uses
            if not step.case or step.is_kept:
                wanted = wanted - step.binds | step.uses

    def _in_notebook(self, question: Tested) -> list[Step]:
        """What has run by its check cell."""
        return [step for step in self.steps[: self._start[question]] if not step.case or step.is_kept]

    def _before(self, question: Tested, case: Case) -> list[Step]:
        """What it can see. A public test sees nothing of a hidden one, and a hidden one sees whole cells."""
        hidden_cells = {step.cell for step in self.steps if step.case and step.case.hidden}

        def is_seen(step: Step) -> bool:
            if not step.case or step.is_kept and step.question is not question:
                return True
            if not self._lab.tests_are_cells or step.cell == case.cell:
                return False
            return step.case.hidden == (case.hidden and step.cell in hidden_cells)

        return [step for step in self.steps[: self._start[case]] if is_seen(step)]

    def _is_copyable(self, step: Step, earlier: list[Step]) -> bool:
        """A given function or constant that rests on no answer. The test's own copy cannot be altered."""
        node = step.node
        if step.is_answer or not (isinstance(node, ast.FunctionDef) or FOR_CHECKING.fullmatch(step.text)):
            return False
        others = [other for other in self._notebook if other is not step]
        if any(other.binds & step.binds or "global " in other.text for other in others):
            return False
        rest = [other for other in earlier if other is not step]
        for name in step.uses - step.binds:
            binder = _binder(name, rest)
            if not (
                binder.is_import or self._is_copyable(binder, rest) if binder else hasattr(builtins, name)
            ):
                return False
        return not self._follows_an_answer(step) and not INTROSPECTS.search(step.text)

    def _follows_an_answer(self, step: Step) -> bool:
        """Whether it shares a cell with an answer, where students may edit it."""
        return any(other.is_answer and other.cell == step.cell for other in self._notebook)

    def needs(self, question: Tested, case: Case) -> Needs:
        own = [step for step in self.steps if step.case is case]
        wanted, found = needed(step.node for step in own), Needs()
        before = self._before(question, case)
        case.is_partial = case.is_partial and _may_return_a_value(own[-1], [*before, *own])
        if case.is_partial:
            found.imports["credit_for"] = "from cell_checks import credit_for"
        for index in reversed(range(len(before))):
            step = before[index]
            is_tests = bool(step.case) and not (step.is_kept and step.question is not question)
            names = step.binds & wanted
            if step.is_import and not self._is_import_asked_for(step):
                found.imports |= {name: NOSE.sub("nose_tools", import_of(step.node, name)) for name in names}
            elif (
                (names or not step.is_assertion and _changes_own(step, wanted, before[:index]))
                if is_tests
                else names and self._is_copyable(step, before[:index])
            ):
                found.copied.insert(0, step)
                wanted = wanted - names | step.uses - (step.binds if step.is_definition else set())
                continue
            else:
                found.taken |= dict.fromkeys(names, step)
            wanted -= names
        found.imports |= {name: import_of(self._helpers.node, name) for name in wanted & self._helpers.binds}
        unknown = wanted - self._helpers.binds - {"student"}
        found.taken |= {name: None for name in unknown if not hasattr(builtins, name) or name == "display"}
        found.is_judged_there = any(_leaves_the_check_to(step, found.taken) for step in own)
        self._note_introspection(found, [*found.copied, *own], self._in_notebook(question))
        return found

    def _is_import_asked_for(self, step: Step) -> bool:
        """Whether importing is all that its cell asks of students."""
        answers = [other for other in self._notebook if other.is_answer and other.cell == step.cell]
        return step.is_answer and all(other.is_import for other in answers)

    def _note_introspection(self, found: Needs, own: list[Step], notebook: list[Step]) -> None:
        text = "\n".join(step.text for step in own if step.case)
        nodes = [node for step in own if step.case for node in ast.walk(step.node)]
        if INTROSPECTS.search(text) or "(student" in text:
            found.looked_up = {
                str(node.value): binder
                for node in nodes
                if isinstance(node, ast.Constant) and (binder := _binder(node.value, notebook))
            }
        deleted = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
        replaced = {
            name for step in own if step.case and not step.is_import for name in stored_names(step.node)
        } | deleted
        reached = _reached([*found.taken, *found.looked_up], notebook)
        is_felt = any(replaced & step.uses_when_called for step in reached) and self._lab.tests_are_cells
        has_star = any(isinstance(node, ast.alias) and node.name == "*" for node in nodes)
        found.needs_namespace = bool(INTROSPECTS.search(text)) or is_felt or has_star

    def reached(self, question: Tested, names: Iterable[str]) -> list[Step]:
        return _reached(names, self._in_notebook(question))

    def is_set_again(self, name: str) -> bool:
        return sum(name in step.binds for step in self._notebook if not step.is_import) > 1

    def sets_for_later(self, step: Step) -> set[str]:
        """Those of its names that a later cell uses."""
        found, alive = set[str](), set(step.binds)
        for later in self._notebook[self._notebook.index(step) + 1 :]:
            found |= alive & later.uses if later.cell != step.cell else set()
            alive -= later.binds
        return found


def _binder(name: object, earlier: list[Step]) -> Step | None:
    return next((step for step in reversed(earlier) if name in step.binds), None)


def _leaves_the_check_to(step: Step, taken: dict[str, Step | None]) -> bool:
    """Whether it calls given code that asserts. In a sealed test, that would be the student's copy."""
    binders = (taken.get(name) for name in step.uses)
    return any(b and b.is_definition and not b.is_answer and CHECKS.search(b.text) for b in binders)


def _may_return_a_value(expression: Step, earlier: list[Step]) -> bool:
    """Unless it calls a function that is seen to return none."""
    function = _binder(expression.text.partition("(")[0], earlier)
    is_call = isinstance(getattr(expression.node, "value", None), ast.Call)
    if not (is_call and function and isinstance(function.node, ast.FunctionDef)) or function.is_answer:
        return True
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function.node))


def _changes_own(step: Step, wanted: set[str], earlier: list[Step]) -> bool:
    """Whether it changes a wanted object that a test made."""
    binders = (_binder(name, earlier) for name in step.changes & wanted)
    return any(binder and binder.case and not (binder.is_import or binder.is_kept) for binder in binders)


def _reached(names: Iterable[str], notebook: list[Step]) -> list[Step]:
    """The statements on which these names' values rest, the latest first."""
    wanted, found = set(names), list[Step]()
    while True:
        count, alive = len(found), set(wanted)
        for step in reversed(notebook):
            if step.is_import:
                found += [step] if step.binds & alive and step not in found else []
            elif step.binds & alive or step.is_answer and step.changes & alive:
                found += [step] if step not in found else []
                alive = alive - step.binds | step.uses
                wanted |= step.uses_when_called  # which may be set further down
        if len(found) == count:
            return found
