"""The idioms of the data files, and assignments made of them.

A data file has `imports`, for answers and tests alike, `given` for its tests, and `library`, the right
answer of the idioms that have none of their own. Each of its tables is one idiom:

    right   the right answer
    wrong   [old, new]: replacing the first `old` in the right answer gives the wrong one
    test    the body of a test, or else a whole file of them
"""

import ast
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import msgspec

FIXTURES = ("student", "rng", "capsys", "monkeypatch", "recwarn", "tmp_path")


class Idiom(NamedTuple):
    name: str
    imports: str
    right: str
    wrong: str
    test: str


def _read(path):
    tables = msgspec.toml.decode(path.read_bytes())
    imports, given, library = (tables.pop(key, "") for key in ("imports", "given", "library"))
    for key, table in tables.items():
        name, right, test = f"{path.stem}_{key}", table.get("right", library) + "\n", table["test"]
        assert table["wrong"][0] in right, name
        if "def test(" not in test:
            fixtures = [fixture for fixture in FIXTURES if re.search(rf"\b{fixture}\b", test)]
            test = f"def test({', '.join(fixtures)}):\n{textwrap.indent(test, '    ')}"
        test = f"import pytest\n{imports}\n{given}\n{test}\n".replace("def test(", f"def test_{name}(")
        yield Idiom(name, imports, right, right.replace(*table["wrong"], 1), test)


IDIOMS = [idiom for path in sorted(Path(__file__).parent.glob("*.toml")) for idiom in _read(path)]


def _bound(source):
    """The names that a file's top-level statements bind."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (alias.asname or alias.name for alias in node.names)
        elif isinstance(node, ast.Assign):
            yield node.targets[0].id
        elif hasattr(node, "name"):
            yield node.name


def _questions(idioms):
    """Each failed question costs a run of the solution, so idioms whose names do not clash share one."""
    names = {idiom: (set(_bound(idiom.right)), set(_bound(idiom.imports + idiom.right))) for idiom in idioms}

    def clash(a, b):
        return names[a][0] & names[b][1] or names[b][0] & names[a][1]

    groups = []
    for idiom in idioms:
        group = next((group for group in groups if not any(clash(idiom, other) for other in group)), None)
        if group is None:
            groups.append(group := [])
        group.append(idiom)
    return {f"group{number}": group for number, group in enumerate(groups)}


def write_answers(folder, idioms, which):
    folder.mkdir(parents=True)
    for question, members in _questions(idioms).items():
        imports = dict.fromkeys(idiom.imports for idiom in members)
        source = "\n".join([*imports, *(getattr(idiom, which) for idiom in members)])
        (folder / f"{question}.py").write_text(source, "utf-8")
    return folder


def write_assignment(folder, idioms, which="right", **settings):
    write_answers(folder, idioms, which)
    (folder / "tests/hidden").mkdir(parents=True)
    questions = []
    for question, members in _questions(idioms).items():
        questions.append({"id": question, "points": 1, "file": f"{question}.py", "definitions": []})
        for idiom in members:
            source = f"{idiom.test}\npytestmark = pytest.mark.question({question!r})\n"
            (folder / f"tests/hidden/test_{idiom.name}.py").write_text(source, "utf-8")
    manifest = {"title": "Idioms", **settings, "question": questions}
    (folder / "assignment.toml").write_bytes(msgspec.toml.encode(manifest))
    return folder
