"""What a release and a Gradescope zip carry beside the assignment: the harness, and a list of libraries."""

import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import msgspec

from grader.course.assignment import Assignment
from grader.course.contents import Files, read
from grader.course.imports import imported_modules
from grader.course.notebook import SKELETONS

PACKAGE = Path(__file__).parents[1]


def _files(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not re.search(r"(^|/)(\.|__pycache__)|(\.pyc|~)$", name):
            yield name, path.read_bytes()


def skeleton(folder: str) -> dict[str, bytes]:
    """A name there starts with `dot-` in place of a dot, which git and packaging tools would act on."""
    return {name.replace("dot-", "."): content for name, content in _files(SKELETONS / folder)}


def _dependencies() -> list[str]:
    return [line for line in metadata.requires("backgrade") or () if "extra ==" not in line]


def harness(folder: str) -> dict[str, bytes]:
    """This package as a project that pip can install, since it is in no index."""
    installed = metadata.distribution("backgrade")
    scripts, plugins = (
        {point.name: point.value for point in installed.entry_points.select(group=group)}
        for group in ("console_scripts", "pytest11")
    )
    project = {
        "build-system": {"requires": ["hatchling"], "build-backend": "hatchling.build"},
        "project": {
            "name": "backgrade",
            "version": installed.version,
            "requires-python": installed.metadata["Requires-Python"],
            "dependencies": _dependencies(),
            "scripts": scripts,
            "entry-points": {"pytest11": plugins},
        },
        "tool": {"hatch": {"build": {"targets": {"wheel": {"packages": ["grader"]}}}}},
    }
    # The starter has a solution and hidden tests, and may have become someone's assignment.
    code = {n: content for n, content in _files(PACKAGE) if not n.startswith("course/skeletons/starter/")}
    return {f"{folder}/grader/{name}": content for name, content in code.items()} | {
        f"{folder}/pyproject.toml": msgspec.toml.encode(project)
    }


def library_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement.strip())[0].lower().replace("_", "-")


def _imports(files: Files) -> Iterator[str]:
    for source in (read(content) for name, content in files.items() if name.endswith(".py")):
        yield from (module for level, module in imported_modules(source) if not level)


def libraries(assignment: Assignment, files: Files) -> tuple[list[str], list[str]]:
    """The requirements that these files add to the harness's, and the imports that nothing here provides."""
    in_notebooks = {f"{name}.py": assignment.code(name).encode() for name in assignment.notebooks}
    imported = _imports(files | in_notebooks)
    modules = {name.partition(".")[0] for name in (*imported, *assignment.manifest.preload)}
    modules -= {path.stem for path in assignment.folder.rglob("*") if path.is_dir() or path.suffix == ".py"}
    names, unknown = set(), []
    for module in sorted(modules - {"grader", *sys.stdlib_module_names}):
        try:
            names.add(metadata.distribution(module).name)
        except metadata.PackageNotFoundError:
            names.update(providers := metadata.packages_distributions().get(module, ()))
            unknown += [] if providers else [module]
    wanted = set(map(library_name, names)) - set(map(library_name, _dependencies()))
    # Pinned, so that everyone gets the same grades. What follows a + names only the build.
    return [
        f"torch=={metadata.version(name).partition('+')[0]}" if name == "torch" else name
        for name in sorted(wanted)
    ], unknown
