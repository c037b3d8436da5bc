"""Decide which submitted file answers what, and which others those import."""

import re
import sys
from functools import cached_property
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.program.cells import is_export, lines_aside, python, uncommented
from grader.program.model import Statement, is_notebook
from grader.program.statements import statements
from grader.program.stubs import Stubs, is_unfinished, shared_ending
from grader.submission.kinds import kind_of
from grader.submission.model import Cells, Submission, origin

SUBMITTED = re.compile(r"([^/]+)\.zip/(?!.*\.zip/)")
CHECK = re.compile(r"""(?:grader\.)?check(?:_all)?\(\s*(?:["']([\w .-]+)["'])?\s*\)""")
SET_UP = re.compile(
    r"(?:from|import) (?:grader|otter)\b|grader *= *(?:otter\.)?Notebook\(|grader\.(?:export|to_pdf)\("
    r"|if __name__ == .*\s+def _course_files"
)
# How a zip, a gzip, a bzip2, an xz, a 7z, a RAR and a PDF begin.
SIGNATURES = (b"PK\3\4", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"%PDF")


class File:
    """A submitted file or notebook."""

    def __init__(self, name: str, cells: Cells, stubs: Stubs, unread: str) -> None:
        self.name, self.path, self.stubs = name, PurePosixPath(name), stubs
        self.unread = unread  # why, if it could not be read
        self.is_notebook = is_notebook(name) or 0 not in cells or is_export(cells[0])
        self.cells = {origin(name, number): number for number in cells}
        self.sources = {
            origin(name, number): uncommented(text) if self.is_notebook else text
            for number, text in cells.items()
        }
        self.text = "\n".join(self.sources.values())
        self.copy_of = stubs.original(name)
        self._cells = cells

    @property
    def is_document(self) -> bool:
        """Or a large file of data. A name without a suffix may be a link to a folder."""
        return kind_of(self.name) in ("document", "data") and bool(self.path.suffix)

    @cached_property
    def statements(self) -> list[Statement]:
        if not self.is_notebook:
            return statements(self.name, self.text)
        found = []
        for place, cell in self.sources.items():
            for statement in statements(place, python(cell)):
                if check := CHECK.match(statement.text):
                    found.append(replace(statement, code=b"", kind="check", binds=check[1] or ""))
                elif not SET_UP.match(statement.text):
                    found.append(statement)
        return self._less_asides(found)

    def _is_loaded(self, written: str) -> bool:
        """Whether a file that the notebook writes is an answer file, or gives its names to the notebook."""
        module = re.escape(PurePosixPath(written).stem)
        loading = rf"\bfrom (?:[\w.]+\.)?{module} import (?!\w+ as \w+ *$)|%run\b.*\b{module}\b"
        original = self.stubs.original(written)
        is_answer = original and not self.stubs.is_scratch_copy(written, original)
        return bool(is_answer or re.search(loading, self.text, re.MULTILINE))

    def _less_asides(self, found: list[Statement]) -> list[Statement]:
        """What is only timed or written out replaces nothing. It counts where nothing else gives the name."""
        lines = {
            place: lines_aside(self._cells[number], self._is_loaded) for place, number in self.cells.items()
        }
        in_effect = (s for s in found if s.line not in lines[s.origin] and not self.stubs.is_stub(s))
        bound = {name for statement in in_effect for name in statement.stores}
        return [s for s in found if s.line not in lines[s.origin] or s.stores and bound.isdisjoint(s.stores)]

    @cached_property
    def winners(self) -> dict[str, Statement]:
        """The last definition of each name wins, but a stub or a broken one displaces no answer."""
        ranked = sorted(self.statements, key=lambda s: (not self.stubs.is_stub(s), not s.error))
        return {statement.binds: statement for statement in ranked if statement.kind == "definition"}

    def mentions(self, file: str) -> bool:
        names = self.stubs.layout.names[file]
        patterns = [
            rf"(?:\w+, *)*{name}\b[\w, ]*(?::.*)?=|(?:def|class) +{name}\b"
            if name in self.stubs.variables
            else rf"(?:def|class) +{name}\b"
            for name in names
        ]
        return bool(names and re.search(rf"^[ \t]*(?:{'|'.join(patterns)})", self.text, re.MULTILINE))

    def answers(self, file: str) -> dict[str, Statement]:
        """What it has in place of that answer file's stubs."""
        bound = {
            name: statement
            for statement in self.statements
            if statement.kind != "definition" and not self.stubs.is_stub(statement)
            for name in statement.stores
            if self.copy_of == file or name in self.stubs.variables
        }
        bound |= {name: s for name, s in self.winners.items() if not self.stubs.is_stub(s)}
        return {name: bound[name] for name in self.stubs.layout.names[file] if name in bound}

    def finished(self, file: str) -> set[str]:
        return {name for name, statement in self.answers(file).items() if not is_unfinished(statement)}


def candidates(file: str, files: list[File]) -> list[File]:
    """The copies that could be graded as this answer file, likeliest first. Several are all solved."""
    named = [f for f in files if f.copy_of == file]
    # pkg/layers.py is the answer, and not some other folder's layers.py.
    closest = max((shared_ending(file, f.name) for f in named), default=0)
    named = [f for f in named if shared_ending(file, f.name) == closest or f.mentions(file)]
    others = [f for f in files if not f.copy_of and f.mentions(file)]
    notebooks = [f for f in others if f.is_notebook]
    solved = [f for f in dict.fromkeys([*named, *notebooks, *others]) if f.answers(file)]
    if not solved:
        return sorted(named + notebooks, key=lambda f: not f.mentions(file))[:1]
    # The zip that `grader submit` left in a clone is an earlier state of the work beside it.
    names = {f.name for f in solved}
    solved = [f for f in solved if SUBMITTED.sub(r"assignments/\1/", f.name) not in names - {f.name}]
    solved = [f for f in solved if f.finished(file)] or solved
    meant = [f for f in solved if f.copy_of or f.is_notebook] or solved
    rightly_named = [f for f in meant if f.copy_of and not f.stubs.is_scratch_copy(f.name, file)]
    if rightly_named:
        meant = [f for f in meant if f in rightly_named or not f.copy_of]
    # Any other file matters only if it answers something that those leave open.
    spare = [f for f in solved if f not in meant]
    imported = imported_by(meant, files).values() if spare else ()
    done = {name for f in (*meant, *imported) if f in solved for name in f.finished(file)}
    return meant + [f for f in spare if f.finished(file) - done]


def imported_by(chosen: list[File], files: list[File]) -> dict[str, File]:
    """The files that the chosen ones import, directly or not, by module name. Nearby ones come first."""
    folders = [folder for copy in chosen for folder in copy.path.parents]
    available: dict[str, File] = {}
    for folder in dict.fromkeys([*folders, *(f.path.parent for f in files)]):
        for file in files:
            if file.path.suffix == ".py" and file.path.is_relative_to(folder):
                parts = file.path.relative_to(folder).with_suffix("").parts
                available.setdefault(".".join(parts).removesuffix(".__init__"), file)
    found: dict[str, File] = {}
    for importer in (queue := list(chosen)):
        lines = re.findall(r"\b(?:from|import) (?:.*\([^)]*|.*)", importer.text.replace("\\\n", " "))
        words = set(re.findall(r"\w+", " ".join(lines)))
        for name, file in available.items():
            if (
                name not in found
                and name.rpartition(".")[2] in words
                and (name not in sys.stdlib_module_names or file.path.parent == importer.path.parent)
            ):
                found[name] = file
                queue.append(file)
        for name, file in available.items():
            if name not in found and any(inner.startswith(f"{name}.") for inner in found):
                found[name] = file
                queue.append(file)
    return found


def unread(file: str, copies: list[File], files: list[File]) -> File | None:
    """A file that could not be read, if it may hold these answers or a part of them."""
    if not (unread_files := [f for f in files if f.unread]):
        return None
    stubs, imported = files[0].stubs, imported_by(copies[:1], files).values()
    answered = {name for f in (*copies, *imported) for name in f.finished(file)}
    is_whole = answered.issuperset(stubs.layout.names[file])
    has_code_answers = any(f.answers(other) for f in files for other in stubs.layout.names)
    for lost in unread_files:
        is_namesake = lost.path.name.lower().partition(".")[0] == PurePosixPath(file).stem.lower()
        if lost.copy_of:
            may_hold = lost.copy_of == file
        elif lost.is_document and not is_namesake:  # beside answers in code, it is a report
            may_hold = not is_whole and not (copies and has_code_answers)
        else:
            may_hold = not is_whole or lost in imported
        if may_hold:
            return lost
    return None


def _not_read_for_code(submission: Submission, stubs: Stubs) -> dict[str, str]:
    """The files that are neither code nor plainly data, each with the reason."""
    stems = {PurePosixPath(file).stem.lower() for file in stubs.layout.names}
    found = {name: f"{name!r} is too large to be read" for name in submission.too_large}
    for name in submission.originals.keys() - submission.code.keys():
        path = PurePosixPath(name.lower())
        is_renamed_code = path.name.partition(".")[0] in stems and path.suffix in ("", ".txt", ".md", ".pyc")
        if kind_of(name) in ("packed", "document") or is_renamed_code:
            found[name] = f"{name!r} is of a kind that is not read for code"
    return found


def _misnamed(submission: Submission, stubs: Stubs) -> dict[str, str]:
    """The files that pass for data by name, but are an archive or hold a graded definition."""
    names = "|".join(map(re.escape, stubs.file_of))
    definition = re.compile(rf"(?:def|class) +(?:{names}) *[(:]".encode())
    return {
        name: f"{name!r} is of a kind that is not read for code"
        for name, data in submission.originals.items()
        if kind_of(name) == "data"
        and PurePosixPath(name).name != "README.md"  # the handout may quote a stub
        and (
            not PurePosixPath(name).suffix
            and data.startswith(SIGNATURES)
            or definition.search(data.replace(b"\0", b""))  # which reads UTF-16 too
        )
    }


def submitted_files(submission: Submission, stubs: Stubs) -> list[File]:
    """The shallowest first."""

    def as_files(code: dict[str, Cells], reasons: dict[str, str]) -> list[File]:
        code, others = {name: {0: ""} for name in reasons} | code, set(stubs.layout.other_assignments)
        return [
            File(name, code[name], stubs, reasons.get(name, ""))
            for name in sorted(code, key=lambda name: (name.count("/"), len(name), name))
            # A clone of the course holds other assignments, whose functions may have the same names.
            if not {part.removesuffix(".ipynb") for part in name.split("/")} & others
        ]

    files = as_files(submission.code, _not_read_for_code(submission, stubs) | submission.unread)
    has_data = len(submission.originals) > len(submission.code)
    # Beside any answer, a misnamed file is a backup or a report.
    if has_data and not any(
        f.mentions(file) and f.finished(file) for f in files for file in stubs.layout.names
    ):
        files += as_files({}, _misnamed(submission, stubs))
    return files
