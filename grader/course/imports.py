"""Which of an assignment's own files some code imports."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from grader.program.model import SOURCE_FOLDER


def imported_modules(source: str | bytes) -> Iterator[tuple[int, str]]:
    """The level and name of each module that it may import. `from a import b` gives both a and a.b."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.level, (package := node.module or "")
                yield from ((node.level, f"{package}.{alias.name}".lstrip(".")) for alias in node.names)


def _candidates(file: PurePosixPath, source: str) -> Iterator[PurePosixPath]:
    """Every file that importing this one could run."""
    yield from (folder / "__init__.py" for folder in file.parents[:-1])
    for level, module in imported_modules(source):
        roots = file.parents[level - 1 : level] if level else [*file.parents, PurePosixPath(SOURCE_FOLDER)]
        for path in roots:
            for part in filter(None, module.split(".")):
                path /= part
                yield from (path.with_suffix(".py"), path / "__init__.py")


def with_imports(start: Iterable[str], files: Collection[str], read: Callable[[str], str]) -> set[str]:
    """These files, and those of `files` that they import, directly or not."""
    found = set(start)
    for file in (queue := list(found)):
        if file.endswith((".py", ".ipynb")):
            imported = set(map(str, _candidates(PurePosixPath(file), read(file))))
            new = {name for name in imported if name in files} - found
            found |= new
            queue += new
    return found
