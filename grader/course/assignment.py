"""An assignment: its manifest, its folder, and how to find it by name."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from glob import glob
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from grader.course import markers, source_notebook
from grader.course.imports import with_imports
from grader.course.roles import Role, classify, is_within
from grader.errors import InputError
from grader.limits import Limits
from grader.program.model import is_notebook, module_name

MANIFEST = "assignment.toml"
T = TypeVar("T")


class RubricItem(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(min_length=1)]
    points: Annotated[float, Meta(ge=-1e6, le=1e6)]


class Question(Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: Annotated[str, Meta(pattern=r"^\w+$")]
    points: Annotated[float, Meta(ge=0, le=1e6)]
    file: str = ""
    definitions: list[str] | None = None
    reads: list[str] = []  # other names that its tests need as they were at its check cell
    formerly: list[str] = []  # what the cells of an earlier handout call it
    prerequisites: list[str] = []
    banned: list[str] = []
    bonus: bool = False
    manual: bool = False
    in_worker: bool | None = None  # None follows the top of the manifest
    tests: list[str] = []  # patterns of node ids
    limits: dict[str, float] = {}
    rubric: list[RubricItem] = []  # for marking by hand
    hidden_points: float = 0  # written by `grader build` into the students' copy

    @property
    def names(self) -> list[str]:
        """The functions, classes and variables that answer this question."""
        if self.definitions is None:
            return [] if self.manual else [self.id]
        return self.definitions


class Manifest(Struct, forbid_unknown_fields=True, omit_defaults=True):
    title: str
    questions: Annotated[list[Question], Meta(min_length=1)] = msgspec.field(name="question")
    preload: list[str] = []
    given: list[str] = []
    secret: list[str] = []  # files that are withheld, wherever they lie
    before_each_cell: str = ""  # code that grading runs in a notebook, such as a seed
    notebook: bool = True  # whether students also get the answer files as one notebook
    in_worker: bool = False
    limits: dict[str, float] = {}

    @property
    def has_claims(self) -> bool:
        """Whether it assigns tests to questions by their node ids."""
        return any(question.tests for question in self.questions)


def read_text(path: Path) -> str:
    """An authored file. Notepad's byte-order mark is dropped."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8: save it again with that encoding.") from None


def read_toml(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.toml.decode(read_text(path), type=shape)
    except msgspec.DecodeError as error:
        advice = ". Delete that line: it no longer has any effect." if "`replay`" in str(error) else ""
        raise InputError(f"{path}: {error}{advice}") from None


def _is_inside(name: str) -> bool:
    """Whether this is a plain relative path, which cannot lead out of a folder."""
    return all(part and not part.startswith(".") and not set(part) & set("\\:") for part in name.split("/"))


def _plain(names: list[str]) -> list[str]:
    return [name.removeprefix("./").rstrip("/") for name in names]


@dataclass(frozen=True)
class Assignment:
    folder: Path
    manifest: Manifest

    @classmethod
    def load(cls, folder: Path) -> "Assignment":
        folder = folder.resolve()
        assignment = cls(folder, read_toml(folder / MANIFEST, Manifest))
        try:
            assignment._validate()
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{folder / MANIFEST}: {error}") from None
        return assignment

    def _validate(self) -> None:
        for question in self.manifest.questions:
            if self.questions[question.id] is not question:
                raise ValueError(f"two questions have the id {question.id!r}")
            if unknown := set(question.prerequisites) - set(self.questions):
                raise ValueError(f"{question.id} has an unknown prerequisite, {min(unknown)!r}")
            is_module = is_notebook(question.file) or (
                question.file.endswith(".py") and module_name(question.file).replace(".", "_").isidentifier()
            )
            if not (question.manual or is_module) or question.file and not _is_inside(question.file):
                raise ValueError(
                    f'{question.id} needs a file within this folder, such as file = "answers.py"'
                )
            if self.is_authored and not question.manual and not (self.folder / question.file).is_file():
                raise ValueError(f"{question.id} names a file that does not exist, {question.file}")
            self.limits(question)
        for name in self.given if self.is_authored else ():
            if not (_is_inside(name) and (self.folder / name).exists()):
                raise ValueError(f"`given` lists {name!r}, which is not a file or folder within this one")
            if name in ("tests", MANIFEST, "mistakes.toml") or is_within(name, "tests/hidden"):
                raise ValueError(f"`given` lists {name!r}, which students must not get")
        try:
            _ = self.in_dependency_order
        except CycleError as error:
            raise ValueError(f"prerequisites form a cycle: {' -> '.join(error.args[1])}") from None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def root(self) -> Path:
        """The course: the folder that holds `solutions/` or `assignments/`."""
        return self.folder.parent.parent

    @property
    def is_authored(self) -> bool:
        """Whether this is the staff's copy, with the reference solution and the hidden tests."""
        return self.folder.parent.name == "solutions"

    @property
    def student_folder(self) -> Path:
        return self.root / "assignments" / self.name if self.is_authored else self.folder

    @cached_property
    def questions(self) -> dict[str, Question]:
        return {question.id: question for question in self.manifest.questions}

    @cached_property
    def in_dependency_order(self) -> list[Question]:
        graph = {question.id: question.prerequisites for question in self.manifest.questions}
        return [self.questions[id] for id in TopologicalSorter(graph).static_order()]

    @cached_property
    def answer_files(self) -> list[str]:
        return list(dict.fromkeys(q.file for q in self.manifest.questions if not q.manual))

    @property
    def max_score(self) -> float:
        return sum(question.points for question in self.manifest.questions if not question.bonus)

    def limits(self, question: Question | None = None) -> Limits:
        return msgspec.convert(self.manifest.limits | (question.limits if question else {}), Limits)

    def prerequisites(self, question: Question) -> list[str]:
        """Direct and indirect prerequisites, each after its own."""
        return self._prerequisites[question.id]

    @cached_property
    def _prerequisites(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for question in self.in_dependency_order:
            chains = ([*found[id], id] for id in question.prerequisites)
            found[question.id] = list(dict.fromkeys(id for chain in chains for id in chain))
        return found

    @cached_property
    def owners(self) -> dict[str, Question]:
        """The question that each graded name answers."""
        return {name: question for question in self.manifest.questions for name in question.names}

    def runs_in_worker(self, question: Question) -> bool:
        return self.manifest.in_worker if question.in_worker is None else question.in_worker

    @property
    def given(self) -> list[str]:
        return _plain(self.manifest.given)

    @property
    def secret(self) -> list[str]:
        return _plain(self.manifest.secret)

    @cached_property
    def roles(self) -> dict[str, Role]:
        return classify(self)

    def with_role(self, *wanted: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in wanted]

    def names_in(self, file: str) -> list[str]:
        """The graded names of one answer file."""
        return list(dict.fromkeys(n for q in self.manifest.questions if q.file == file for n in q.names))

    @cached_property
    def notebooks(self) -> list[str]:
        """Those that are written by the author, and answered in by students."""
        files = dict.fromkeys(question.file for question in self.manifest.questions)
        return [file for file in files if is_notebook(file) and (self.folder / file).is_file()]

    @cached_property
    def _notebook_code(self) -> dict[str, str]:
        return {file: source_notebook.code(self, file) for file in self.notebooks}

    def code(self, file: str) -> str:
        """One of its Python files, or the code of one of its notebooks."""
        return self._notebook_code[file] if file in self.notebooks else read_text(self.folder / file)

    def handed_out(self, file: str) -> str:
        """That code, as students get it."""
        return markers.stub(self.code(file), str(self.folder / file), self.names_in(file), is_notebook(file))

    @cached_property
    def modules(self) -> list[str]:
        """The answer files, and the given modules that they can import."""
        given = (name for name in self.with_role("given") if name.endswith(".py") and name != "run.py")
        return sorted({*self.answer_files, *given})

    @cached_property
    def sources(self) -> dict[str, str]:
        """The solution: those modules, and any others that it imports. Students' copies have none."""
        if not self.is_authored:
            return {}
        files = with_imports(self.modules, self.roles, self.code)
        return {name: self.code(name) for name in sorted(files)}

    @property
    def default_seed(self) -> str:
        """Made from the solution, and so as secret as that is. Mending a test does not change it."""
        solution = [self.sources.get(file, "") for file in self.answer_files]
        return hashlib.sha256(ascii(solution).encode()).hexdigest()[:32]


def course_root(start: Path | None = None) -> Path:
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if course_folders(folder):
            return folder
    raise InputError(f"No course in {start} or above it. Change to the course's folder, or run `grader new`.")


def course_folders(root: Path) -> dict[str, Path]:
    """Each assignment's folder by name: the authored one where both exist."""
    found = (glob(f"{kind}/*/{MANIFEST}", root_dir=root) for kind in ("assignments", "solutions"))
    manifests = [root / name for names in found for name in names]
    return dict(sorted({path.parent.name: path.parent for path in manifests}.items()))


def find(wanted: str) -> Assignment:
    """The assignment with this path, name or unique prefix."""
    if os.path.isfile(os.path.join(wanted, MANIFEST)):  # which is False in a folder that cannot be searched
        folder = Path(wanted).resolve()
        authored = folder.parent.parent / "solutions" / folder.name
        has_twin = folder.parent.name == "assignments" and (authored / MANIFEST).is_file()
        return Assignment.load(authored if has_twin else folder)
    folders = course_folders(course_root())
    matches = [wanted] if wanted in folders else [name for name in folders if name.startswith(wanted)]
    if len(matches) != 1:
        problem = "More than one assignment matches" if matches else "No assignment matches"
        raise InputError(f"{problem} {wanted!r}. Choose from: {', '.join(matches or folders)}.")
    return Assignment.load(folders[matches[0]])


def find_all(wanted: str | None = None) -> list[Assignment]:
    """That assignment, or all of the course's."""
    return (
        [find(wanted)]
        if wanted
        else [Assignment.load(folder) for folder in course_folders(course_root()).values()]
    )
