"""An assignment that is being imported, and how it is written to a folder."""

import json
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from grader.course.assignment import MANIFEST, Manifest
from grader.course.roles import walk
from grader.submission.files import CLUTTER

WIDTH = 110
Files = dict[str, bytes | Path]


@dataclass(eq=False)
class Trial:
    """A test function, and how near to the student's code it has had to move for the solution to pass."""

    place: str  # in the source
    level: int = 0  # 0 is sealed, and the others run in the worker
    LAST_LEVEL = 2


class Draft(ABC):
    manifest: Manifest
    notes: list[str]  # whatever could not be carried over, each with its place
    trials: dict[str, list[Trial]]  # by question, one for each case in the order in which results list them

    @abstractmethod
    def files(self) -> Files:
        """All but the manifest, with each test at its present level."""

    def write(self, folder: Path) -> None:
        for name, content in (self.files() | {MANIFEST: _toml(self.manifest).encode()}).items():
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            elif not path.exists():
                shutil.copyfile(content, path)


def files_of(folder: Path) -> dict[str, Path]:
    """Less environments and what installing leaves behind."""
    skip = CLUTTER | {path.parent.name for path in folder.glob("*/pyvenv.cfg")}
    names = (name for name in walk(folder, skip) if ".egg-info/" not in name and name != MANIFEST)
    return {name: folder / name for name in names}


def by_folder(names: Collection[str], everything: Iterable[str]) -> list[str]:
    """These files, with a folder in place of its files if it holds no others."""
    mixed = {"tests", "."} | {
        f.as_posix() for name in everything if name not in names for f in Path(name).parents
    }
    places = ([*(f.as_posix() for f in reversed(Path(name).parents)), name] for name in sorted(names))
    return list(dict.fromkeys(next(p for p in choices if p not in mixed) for choices in places))


def unique_id(wanted: str, taken: Collection[str]) -> str:
    plain = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_") or "question"
    return next(
        id for n in range(1, len(taken) + 2) if (id := f"{plain}_{n}" if n > 1 else plain) not in taken
    )


def depends_on(question: str, other: str, prerequisites: dict[str, list[str]]) -> bool:
    found = [question]
    for id in found:
        found += [earlier for earlier in prerequisites.get(id, ()) if earlier not in found]
    return other in found


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        parts = [_value(part) for part in value]
        short = f"[{', '.join(parts)}]"
        return short if len(short) < WIDTH - 20 else "[\n" + "".join(f"    {p},\n" for p in parts) + "]"
    return f"{value:.10g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _lines(table: dict[str, Any], path: str = "") -> Iterator[str]:
    inner = {key: table.pop(key) for key in ("question", "rubric") if key in table}
    yield from (f"{key} = {_value(value)}" for key, value in table.items())
    for key, rows in inner.items():
        for row in rows:
            yield f"\n[[{path}{key}]]"
            yield from _lines(row, f"{path}{key}.")


def _toml(manifest: Manifest) -> str:
    """As a person would write it: TOML libraries put each question on one line, or each name on its own."""
    return "\n".join(_lines(msgspec.to_builtins(manifest))) + "\n"
