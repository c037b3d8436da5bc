"""Make an assignment of labs: a question for each group of tests, a suite, and the notebooks themselves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.course import answer_cells, source_notebook
from grader.course.assignment import Manifest, Question
from grader.course.importers.draft import Draft, Files, by_folder, depends_on, unique_id
from grader.course.importers.flow import NOSE, Flow
from grader.course.importers.labs import Lab, Manual, Tested
from grader.course.importers.steps import SKELETONS, Step
from grader.course.importers.suites import AS_CELL, CellTest, module
from grader.course.markers import OPEN
from grader.course.source_notebook import Cell

HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)


@dataclass
class Source:
    """All that an instructor's folder gives."""

    folder: Path
    labs: list[Lab]
    given: dict[str, Path]
    secret: dict[str, Path]
    before_each_cell: str = ""


class NotebookDraft(Draft):
    def __init__(self, source: Source, name: str) -> None:
        self._source = source
        self._questions: dict[str, Question] = {}
        self._notebooks: Files = {}
        self._tests: dict[str, list[CellTest]] = {}  # by notebook
        self.trials, self.notes = {}, [note for lab in source.labs for note in lab.notes]
        for lab in source.labs:
            self._add(lab, Flow(lab, source.folder))
        self._keep_notebooks_apart()
        texts = (
            item.source for item in source.labs[0].items if isinstance(item, Cell) and item.kind == "markdown"
        )
        heading = HEADING.search(next(texts, "")) if len(source.labs) == 1 else None
        everything = [*source.given, *source.secret, *self._notebooks]
        self.manifest = Manifest(
            title=heading[1].strip(" *#") if heading else name,
            questions=list(self._questions.values()),
            given=by_folder([*source.given, *self._unasked()], everything),
            secret=by_folder(source.secret, everything),
            before_each_cell=source.before_each_cell,
        )

    def _unasked(self) -> set[str]:
        return self._notebooks.keys() - {question.file for question in self._questions.values()}

    def _new(self, name: str, points: float, lab: Lab) -> Question:
        if name and unique_id(name, ()) in self._questions and len(self._source.labs) > 1:
            name = f"{Path(lab.file).stem}_{name}"
        id = unique_id(name or f"q{len(self._questions) + 1}", self._questions)
        self._questions[id] = Question(id, points, lab.file)
        return self._questions[id]

    def _add(self, lab: Lab, flow: Flow) -> None:
        tests = {
            item: [
                CellTest(lab.place(case.cell), case=case, needs=flow.needs(item, case)) for case in item.cases
            ]
            for item in lab.items
            if isinstance(item, Tested)
        }
        answers = _answers(flow, tests)
        cells: list[Cell] = []
        ids: dict[Tested, str] = {}
        self._tests[lab.file] = [test for found in tests.values() for test in found]
        for item in lab.items:
            if isinstance(item, Cell):
                cells += _without_nose(item)
            elif isinstance(item, Manual):
                is_twin = any(item.name == tested.formerly for tested in tests)
                question = self._new(f"{item.name}_by_hand" if is_twin else item.name, item.points, lab)
                question.manual, question.rubric = True, item.rubric
                cells += _answer_cells(question, item)
            else:
                names = [name for name, step in answers[item]]
                question = self._new(item.name or next(iter(names), ""), item.points, lab)
                ids[item], question.formerly = question.id, sorted({item.formerly} - {question.id})
                question.definitions = None if names == [question.id] else list(dict.fromkeys(names))
                self._add_tests(question, item, tests[item], flow)
                kept = [step for step in flow.steps if step.question is item and step.is_kept]
                cells.append(Cell(kind="code", source=f'check("{question.id}")'))
                cells += [Cell(kind="code", source="\n".join(step.text for step in kept))] if kept else []
        self._add_prerequisites(flow, tests, answers, ids)
        self._notebooks[lab.file] = source_notebook.written(cells)

    def _add_tests(self, question: Question, item: Tested, tests: list[CellTest], flow: Flow) -> None:
        for number, test in enumerate(tests, 1):
            name = re.sub("^test_?", "", test.case.name, flags=re.IGNORECASE) or f"{question.id}_{number}"
            taken = [
                t.function
                for found in self._tests.values()
                for t in found
                if t.case.hidden == test.case.hidden
            ]
            test.function, test.question = unique_id(f"test_{name}", taken), question.id
            test.level = AS_CELL if test.needs.needs_namespace else int(test.needs.is_judged_there)
            test.title = test.case.title or f"Check {number} of {question.id}"
        self.trials[question.id] = [*sorted(tests, key=lambda test: test.case.hidden)]
        taken_names = _taken(tests)
        reads = {
            name
            for name, step in taken_names.items()
            if not (step and (step.is_definition or step.is_import))
        }
        for step in flow.reached(item, taken_names):
            reads |= set(filter(flow.is_set_again, step.uses_when_called | step.binds & taken_names.keys()))
        functions_of_own = {n for n, step in taken_names.items() if step and step.is_definition}
        question.reads = sorted(reads - {"display"} - (set(question.names) - functions_of_own))

    def _add_prerequisites(
        self,
        flow: Flow,
        tests: dict[Tested, list[CellTest]],
        answers: dict[Tested, list[tuple[str, Step]]],
        ids: dict[Tested, str],
    ) -> None:
        owners = {step: ids[item] for item, found in answers.items() for _, step in found}
        graph: dict[str, list[str]] = {}
        for item, id in ids.items():
            graph[id] = self._questions[id].prerequisites = []
            own_functions = {name for name, step in answers[item] if step.is_definition}
            for step in flow.reached(item, _taken(tests[item])):
                other = owners.get(step, id)
                # Swapping in a function would replace this question's own version of it as well.
                is_apart = own_functions.isdisjoint(self._questions[other].names)
                if is_apart and not depends_on(id, other, graph) and not depends_on(other, id, graph):
                    graph[id].append(other)

    def _keep_notebooks_apart(self) -> None:
        """A sealed test finds a graded name in one file only, and two notebooks may both use it."""
        for file, tests in self._tests.items():
            elsewhere = {name for q in self._questions.values() if q.file != file for name in q.names}
            for test in tests:
                test.level = max(test.level, not elsewhere.isdisjoint(_taken([test])))

    def files(self) -> Files:
        suite: dict[str, str] = {}
        stems: list[str] = []
        for file, tests in self._tests.items():
            stems.append(unique_id(Path(file).stem, stems))
            for folder, hidden in (("public", False), ("hidden", True)):
                if found := [test for test in tests if test.case.hidden == hidden]:
                    suite[f"tests/{folder}/test_{stems[-1]}.py"] = module(found)
        helpers = {
            f"tests/{path.name}": path
            for path in SKELETONS.glob("*.py")
            if any(path.stem in text for text in suite.values())
        }
        others = self._source.given | self._source.secret
        return {
            **others,
            **self._notebooks,
            **helpers,
            **{name: text.encode() for name, text in suite.items()},
        }


def _taken(tests: list[CellTest]) -> dict[str, Step | None]:
    return {name: step for test in tests for name, step in (test.needs.looked_up | test.needs.taken).items()}


def _answers(flow: Flow, tests: dict[Tested, list[CellTest]]) -> dict[Tested, list[tuple[str, Step]]]:
    """An answer belongs to the first question that tests it by name, or else the first to rest on it."""
    owners: dict[Step, Tested] = {}
    for item, found in tests.items():
        owners = {step: item for step in _taken(found).values() if step} | owners
    for item, found in tests.items():
        owners = dict.fromkeys(flow.reached(item, _taken(found)), item) | owners
    answers: dict[Tested, list[tuple[str, Step]]] = {item: [] for item in tests}
    tested = {(name, step) for found in tests.values() for name, step in _taken(found).items()}
    for step in (step for step in flow.steps if step.is_answer and step in owners and not step.is_import):
        names = {name for name in step.binds if (name, step) in tested} | flow.sets_for_later(step)
        answers[owners[step]] += [(name, step) for name in sorted(names)]
    return answers


def _without_nose(cell: Cell) -> Iterator[Cell]:
    """Only the tests used it, and it no longer installs."""
    if cell.kind != "code" or not NOSE.search(cell.source):
        yield cell
    elif rest := re.sub(
        r"(?m)^(?:from|import) nose\.tools\b[^(\n]*(?:\([^)]*\))?.*\n?", "", cell.source
    ).strip():
        yield cell.with_source(rest)


def _answer_cells(question: Question, manual: Manual) -> list[Cell]:
    """Whatever lies between the two lines is withheld, unless it has markers. So given code stays outside."""
    opening, placeholder, closing = (
        Cell(kind="markdown", source=text) for text in answer_cells.cells(question.id, question.points)
    )
    is_given = [cell.kind == "code" and OPEN not in cell.source for cell in manual.answer]
    end = is_given.index(True) if True in is_given else len(is_given)
    prose = [cell for cell in manual.answer[end:] if cell.kind != "code"]
    code = [cell for cell in manual.answer[end:] if cell.kind == "code"]
    return [opening, *(manual.answer[:end] + prose or [placeholder]), closing, *code]
