"""Which files an assignment has."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

UNGRADED = ("README.md", "run.py")


def walk(folder: Path, skip: Collection[str] = (), _above: tuple[Path, ...] = ()) -> Iterator[str]:
    """The names of a folder's files, behind links too, less dot files and caches."""
    if (real := folder.resolve()) in _above:  # a link that leads back
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "__pycache__" or entry.name in skip:
            continue
        if entry.is_dir():
            yield from (f"{entry.name}/{name}" for name in walk(Path(entry), (), (*_above, real)))
        elif entry.is_file():
            yield entry.name
