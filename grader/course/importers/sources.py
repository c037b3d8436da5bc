"""Tell which kind of assignment a path holds, and which of the files beside it belong to it."""

import re
from pathlib import Path
from urllib.parse import unquote

from grader.course import source_notebook
from grader.course.importers import nbgrader, otter
from grader.course.importers.draft import Draft, files_of
from grader.course.importers.from_notebooks import NotebookDraft, Source
from grader.course.importers.from_project import ProjectDraft
from grader.course.importers.labs import Lab, Manual, Tested
from grader.course.roles import is_within
from grader.course.source_notebook import Cell, Notebook
from grader.errors import InputError

WRITES = (
    r"""(?:\b(?:to_\w+|save\w*|dump|imwrite)\((?:\w+, *)?["']|%%(?:write)?file +){name}(?![\w.])"""
    r"""|\bopen\(["']{name}["'], *(?:mode *= *)?["']w"""
)
NBGRADER_OWN = ("autotests.yml", "nbgrader_config.py", "gradebook.db")


def assignment_in(path: Path) -> Path:
    """An nbgrader course, or its source/, stands for its assignment if it has just one."""
    source = path / "source" if (path / "source").is_dir() else path
    folders = (
        sorted({file.parent for file in source.glob("[!.]*/*.ipynb")}) if source.name == "source" else []
    )
    if len(folders) > 1:
        raise InputError(f"Import one assignment at a time: {', '.join(map(str, folders))}.")
    return folders[0] if folders else path


def draft(path: Path, name: str, starter: Path | None) -> Draft:
    if starter:
        return ProjectDraft(path, starter, name)
    paths = sorted(path.glob("[!.]*.ipynb")) if path.is_dir() else [path] if path.suffix == ".ipynb" else []
    paths.sort(key=lambda file: file.name.lower().replace(" ", ""))
    notebooks = {file: source_notebook.read(file) for file in paths}
    if masters := {file: found for file, found in notebooks.items() if otter.is_master(found)}:
        source = _from_otter(masters)
    elif any(map(nbgrader.is_source, notebooks.values())):
        source = _from_nbgrader(notebooks, path.is_dir())
    elif any(map(otter.is_of_old_format, notebooks.values())):
        raise InputError(f"{path} has otter's format from before version 4. Convert it with otter first.")
    else:
        raise InputError(
            f"{path} holds no nbgrader source notebook and no otter master notebook. "
            "For a pytest project, give the students' version with --starter."
        )
    if not any(isinstance(item, Tested | Manual) for lab in source.labs for item in lab.items):
        raise InputError(f"{path} has nothing to grade: no test, and no question that is marked by hand.")
    _leave_out_what_is_written(source)
    return NotebookDraft(source, name)


def _leave_out_what_is_written(source: Source) -> None:
    """A file that the solution has left behind would give it away, and pass the tests for everyone."""
    text = _texts(source.labs)[1]
    for name in [*source.given, *source.secret]:
        if re.search(WRITES.format(name=rf"(?:\./)?{re.escape(name)}"), text):
            (source.given if name in source.given else source.secret).pop(name)
            source.labs[0].notes.append(f"{name} was left out, because the notebook writes it.")


def _texts(labs: list[Lab]) -> tuple[str, str]:
    """What students read, and all of it."""
    items = [item for lab in labs for item in lab.items]
    cells = [item.source for item in items if isinstance(item, Cell)]
    cells += [cell.source for i in items if isinstance(i, Manual) for cell in i.answer if cell.kind == "code"]
    cases = [case for item in items if isinstance(item, Tested) for case in item.cases]
    shown = unquote("\n".join([*cells, *(case.code for case in cases if not case.hidden)]))
    return shown, "\n".join([shown, *(case.code for case in cases)])


def _named_in(text: str, files: dict[str, Path]) -> dict[str, Path]:
    """The files that this text names, or imports."""

    def is_named(name: str) -> bool:
        module = name.partition("/")[0].removesuffix(".py")
        is_imported = name.endswith(".py") and (f"import {module}" in text or f"from {module}" in text)
        return is_imported or any(f"{before}{name}" in text for before in ('"', "'", "(", "./"))

    return {name: path for name, path in files.items() if is_named(name) and not name.endswith(".ipynb")}


def _from_nbgrader(notebooks: dict[Path, Notebook], is_whole_folder: bool) -> Source:
    """nbgrader hands out every file of an assignment's folder."""
    folder = next(iter(notebooks)).parent
    labs = [nbgrader.read(path, notebook) for path, notebook in notebooks.items()]
    for path, notebook in notebooks.items():
        if nbgrader.is_released(notebook):
            raise InputError(f"{path} is a released copy, with no solution. Import the one in source/.")
    files = {name: path for name, path in files_of(folder).items() if path not in notebooks}
    files = {name: path for name, path in files.items() if name not in NBGRADER_OWN}
    if not (is_whole_folder or folder.resolve().parent.name == "source"):
        files = _named_in(_texts(labs)[1], files)
    for name in [name for name in files if name.endswith(".ipynb") or is_within(name, "tests")]:
        if name.endswith((".ipynb", ".py")):  # it may hold answers, or be taken for a part of the suite
            labs[0].notes.append(f"{name} was left out.")
            del files[name]
    return Source(folder, labs, files, {})


def _from_otter(notebooks: dict[Path, Notebook]) -> Source:
    folder = next(iter(notebooks)).parent
    masters = [otter.read(path, notebook) for path, notebook in notebooks.items()]
    labs, files = [master.lab for master in masters], files_of(folder)

    def listed(key: str) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for master in masters:
            for place in (Path(str(place)).as_posix() for place in master.section(key) or ()):
                within = {name: path for name, path in files.items() if is_within(name, place)}
                found |= within
                if not within:
                    master.lab.notes.append(
                        f"{master.lab.file}: `{key}` lists {place}, which is not beside it."
                    )
        return found

    shown, everything = _texts(labs)
    given, secret = listed("files"), listed("autograder_files")
    unlisted = {name: path for name, path in files.items() if name not in given and name not in secret}
    # otter withholds what is not listed. Only figures are safe to hand out unasked.
    figures = {
        n: p for n, p in _named_in(shown, unlisted).items() if f"({n}" in shown or f'src="{n}' in shown
    }
    for name, path in _named_in(everything, unlisted).items():
        if name not in figures:
            labs[0].notes.append(
                f"{name} is not among otter's `files`. If students need it, move it to `given`."
            )
            secret[name] = path
    secret = {name: path for name, path in secret.items() if name not in given}
    return Source(folder, labs, given | figures, secret, masters[0].seeding)
