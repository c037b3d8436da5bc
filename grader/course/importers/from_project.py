"""Make an assignment of a solved pytest project and the students' version of it. Files keep their places."""

import ast
import filecmp
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from grader.course import markers
from grader.course.assignment import Manifest, Question, read_text
from grader.course.importers import grouping
from grader.course.importers.differences import marked
from grader.course.importers.draft import Draft, Files, Trial, by_folder, files_of, unique_id
from grader.course.importers.regions import disarmed
from grader.course.importers.sealing import TestModule, first_line, without
from grader.course.importers.tracing import Spans, Traced, trace
from grader.course.imports import with_imports
from grader.errors import InputError
from grader.program.model import module_name
from grader.program.statements import statements, stored_names

TEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test|tests?)\.py")
WHOLE_QUESTION = 2  # the level at which the manifest sends a test's question to the worker


class ProjectDraft(Draft):
    def __init__(self, solved: Path, starter: Path, name: str) -> None:
        if not (solved.is_dir() and starter.is_dir()):
            raise InputError("A solved project and its starter must both be folders.")
        self.notes, self.trials = [], {}
        self._starter, self._solved = _files(starter, solved), _files(solved, starter)
        self._files: Files = {**self._solved, **self._starter}
        self._answer_files: list[str] = []
        try:
            self._compare()
            spans = _told_apart({file: self._answers(file) for file in self._answer_files})
        except SyntaxError as error:
            raise InputError(f"{error.filename}:{error.lineno}: {error.msg}.") from None
        if not any(spans.values()):
            raise InputError(f"No function, class or variable of {solved} differs from that in {starter}.")
        file_of = {name: file for file, found in spans.items() for _, _, name in found}
        self._tests = self._traced(spans, file_of)
        self._question_of = grouping.questions(self._tests, file_of)
        self._trial_of = {f: Trial(f"{cases[0].file}:{cases[0].line}") for f, cases in self._tests.items()}
        self._modules = self._test_modules()
        questions = list({question.id: question for question in self._question_of.values()}.values())
        for question in questions:
            self._claim(question)
        questions += self._untested(questions, file_of)
        given = [file for file in self._starter if file not in self._answer_files]
        secret = [
            file for file in self._files if file not in self._starter and file not in self._answer_files
        ]
        self.manifest = Manifest(
            name,
            questions,
            given=by_folder(given, self._files),
            secret=by_folder(secret, self._files),
            notebook=False,
        )

    def _text(self, file: str) -> str:
        content = self._files[file]
        return content.decode() if isinstance(content, bytes) else read_text(content)

    def _compare(self) -> None:
        tests = [file for file in self._solved if TEST_FILE.fullmatch(file)]
        imported = with_imports(tests, self._solved, lambda f: self._text(f) if f in tests else "")
        for file, path in self._solved.items():
            own, is_conftest = self._starter.get(file), PurePosixPath(file).name == "conftest.py"
            is_code = file.endswith(".py") and not is_conftest and file not in tests
            # Students may have been asked to make a module that the tests import.
            is_theirs = is_code and file in imported and not re.match("tests?/", file)
            if filecmp.cmp(own, path, shallow=False) if own else not is_theirs:
                continue
            if is_code:
                ast.parse(read_text(path), str(path))
                text = marked(read_text(own) if own else "", read_text(path))
                self._files[file] = text.encode()
                self._answer_files += [file] if markers.OPEN in text else []
            elif own and file in tests:
                if hidden := without(read_text(path), read_text(own)):
                    self._files[re.sub(r"(_test)?\.py$", r"_hidden\1.py", file)] = hidden.encode()
            else:
                self.notes.append(f"{file} differs in the solved project. The starter's was kept.")
        for file in (f for f in self._starter if f.endswith(".py") and f not in self._answer_files):
            if (lines := disarmed(self._text(file).split("\n"))) != self._text(file).split("\n"):
                self._files[file] = "\n".join(lines).encode()

    def _answers(self, file: str) -> list[tuple[int, int, str]]:
        """Less the solution's own helpers, which neither the starter nor any test names."""
        text, found = self._text(file), []
        regions = markers.regions(text, file)
        stub = {name for s in statements(file, markers.stub(text, file)) for name in s.stores}
        tests = "\n".join(self._text(name) for name in self._files if TEST_FILE.fullmatch(name))
        for node in ast.parse(text, file).body:
            last = node.end_lineno or 0
            is_marked = any(start < last and node.lineno <= end for start, end in regions)
            if is_marked and isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign):
                names = (n for n in stored_names(node) if n in stub or re.search(rf"\b{n}\b", tests))
                found += [(first_line(node), last, name) for name in names]
        return found

    def _traced(self, spans: Spans, file_of: dict[str, str]) -> dict[str, list[Traced]]:
        """By function."""
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch).resolve() / "project"
            for file, content in self._files.items():
                (path := project / file).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content) if isinstance(content, bytes) else shutil.copyfile(content, path)
            cases = trace(project, spans)
        found = defaultdict(list)
        for case in cases:
            if case.is_set_aside:
                self.notes.append(
                    f"{case.file}:{case.line}: {case.id} is skipped or xfail, so it earns nothing."
                )
            else:
                found[case.function].append(case)
        for function, (case, *_) in found.items():  # a variable is read, and never called
            file, _, name = function.partition("::")
            node = TestModule(self._text(file), (), ()).functions.get(name) if file.endswith(".py") else None
            words = re.findall(r"\w+", ast.unparse(node)) if node and not case.called else []
            case.called += [word for word in dict.fromkeys(words) if word in file_of]
        if not found:
            raise InputError("Every test of the solved project is skipped.")
        return found

    def _test_modules(self) -> dict[str, TestModule]:
        packages = {module_name(file).partition(".")[0] for file in self._answer_files} - {"tests", "test"}
        defined = Counter(
            name
            for file in self._answer_files
            for name in {
                n for s in statements(file, self._text(file)) if s.kind != "import" for n in s.stores
            }
        )
        modules = {
            part for file in self._files if file.endswith(".py") for part in module_name(file).split(".")
        }
        answers = [name for name, count in defined.items() if count == 1 and name not in modules]
        files = {cases[0].file for cases in self._tests.values()} - set(self._answer_files)
        found = {f: TestModule(self._text(f), packages, answers) for f in files if f.endswith(".py")}
        for function, trial in self._trial_of.items():
            file, _, name = function.partition("::")
            if file not in found or name not in found[file].functions:  # a doctest, or an inherited test
                trial.level = WHOLE_QUESTION
            elif not found[file].can_be_sealed:
                trial.level = 1
        return found

    def _claim(self, question: Question) -> None:
        own = [function for function in self._tests if self._question_of[function] is question]
        for function in own:
            file = function.partition("::")[0]
            is_whole = all(other in own for other in self._tests if other.startswith(f"{file}::"))
            question.tests += (
                [found] if (found := file if is_whole else function) not in question.tests else []
            )
        own.sort(key=lambda function: self._tests[function][0].file not in self._starter)
        self.trials[question.id] = [
            self._trial_of[function] for function in own for _ in self._tests[function]
        ]

    def _untested(self, questions: list[Question], file_of: dict[str, str]) -> list[Question]:
        """A file without tests still needs a question, or students would get the solution's."""
        called = {name for cases in self._tests.values() for case in cases for name in case.called}
        found = list[Question]()
        self.notes += [
            f"{file}: no test calls `{name}`." for name, file in file_of.items() if name not in called
        ]
        for file in (file for file in self._answer_files if all(q.file != file for q in questions)):
            if file in file_of.values():
                id = unique_id(PurePosixPath(file).stem, [question.id for question in (*questions, *found)])
                found.append(Question(id, 0, file, manual=True))
            else:
                self.notes.append(
                    f"{file} differs, but in no definition. Students' changes to it do not count."
                )
                self._answer_files = [other for other in self._answer_files if other != file]
        return found

    def files(self) -> Files:
        """It also sends to the worker each question that has no sealed test."""
        for question in (question for question in self.manifest.questions if not question.manual):
            levels = [trial.level for trial in self.trials[question.id]]
            question.in_worker = True if all(levels) or WHOLE_QUESTION in levels else None
        found = dict(self._files)
        for file, module in self._modules.items():
            tests = {f.partition("::")[2]: f for f in self._tests if f.startswith(f"{file}::")}
            sent = {name for name, function in tests.items() if self._question_of[function].in_worker}
            is_sealed = {name: not (self._trial_of[f].level or name in sent) for name, f in tests.items()}
            own_marks = [name for name in tests if not is_sealed[name] and name not in sent]
            found[file] = module.written(is_sealed, own_marks).encode()
        return found


def _told_apart(spans: Spans) -> Spans:
    """A name that two files have becomes `module.name`."""
    counts = Counter(name for found in spans.values() for name in {name for _, _, name in found})
    return {
        file: [(a, b, name if counts[name] == 1 else f"{module_name(file)}.{name}") for a, b, name in found]
        for file, found in spans.items()
    }


def _files(folder: Path, other: Path) -> dict[str, Path]:
    """Less the other version's, if that lies within this one."""
    folder, other = folder.resolve(), other.resolve()
    is_nested = other != folder and other.is_relative_to(folder)
    return {n: path for n, path in files_of(folder).items() if not (is_nested and path.is_relative_to(other))}
