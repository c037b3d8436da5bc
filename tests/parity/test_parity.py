"""Ways in which real courses test, each with a right and a wrong answer. Bare pytest is the oracle."""

import json
import re
import subprocess
import sys

import pytest

from .idioms import IDIOMS, write_answers, write_assignment

for library in "torch", "pandas", "sklearn", "matplotlib":
    pytest.importorskip(library)

NAMES = {idiom.name for idiom in IDIOMS}
PLAIN_IMPORT = """
import types, pytest

@pytest.fixture
def student(request):
    question = request.node.get_closest_marker("question").args[0]
    module = types.ModuleType(question)
    path = request.path.parents[2] / f"{question}.py"
    module.__file__ = str(path)
    exec(compile(path.read_text("utf-8"), path, "exec"), vars(module))
    return module
"""
FAILED = {"failed", "error"}


def statuses(cli, root, idioms, which):
    done = cli("grade", "a1", write_answers(root / which, idioms, which), "--json", cwd=root)
    assert done.stdout, done.stderr
    found = {}
    for test in (test for question in json.loads(done.stdout)["questions"] for test in question["tests"]):
        name = test["title"].lower().replace(" ", "_")
        if found.get(name, "passed") == "passed":  # of a parametrized test, the worst case
            found[name] = test["status"]
    return found


def others(found, allowed):
    return {name: status for name, status in found.items() if status not in allowed}


def test_pytest_passes_each_right_answer_and_fails_each_wrong_one(tmp_path):
    write_assignment(tmp_path / "solutions/a1_right", IDIOMS, "right")
    write_assignment(tmp_path / "solutions/a2_wrong", IDIOMS, "wrong")
    (tmp_path / "solutions/conftest.py").write_text(PLAIN_IMPORT)  # so that the oracle is none of ours
    options = ["--import-mode=importlib", "--tb=no", "-rfEp", "solutions"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True, text=True
    )

    def ending(outcome, which):
        return set(re.findall(rf"^{outcome} \S+_{which}/\S+/test_(\w+)\.py", done.stdout, re.MULTILINE))

    assert len(NAMES) >= 150
    assert ending("PASSED", "right") == NAMES and ending("(?:FAILED|ERROR)", "right") == set()
    assert ending("FAILED", "wrong") == NAMES


def test_in_the_worker_all_agree(cli, tmp_path):
    write_assignment(tmp_path / "solutions/a1_idioms", IDIOMS, in_worker=True)
    right, wrong = (statuses(cli, tmp_path, IDIOMS, which) for which in ("right", "wrong"))
    assert right.keys() == wrong.keys() == NAMES
    assert others(right, {"passed"}) == {}
    assert others(wrong, FAILED) == {}


def test_sealed_each_agrees_or_is_refused_by_name(cli, tmp_path):
    whole = write_assignment(tmp_path / "all/solutions/a1_idioms", IDIOMS)
    done = cli("grade", "a1", whole, cwd=tmp_path / "all")
    refused = dict(re.findall(r"^\s*tests/hidden/test_(\w+)\.py::\S+: (.+)", done.stderr, re.MULTILINE))
    assert done.returncode == 2 and "in_worker" in done.stderr and refused

    sealed = [idiom for idiom in IDIOMS if idiom.name not in refused]
    write_assignment(tmp_path / "solutions/a1_idioms", sealed)
    right, wrong = (statuses(cli, tmp_path, sealed, which) for which in ("right", "wrong"))
    assert right.keys() == wrong.keys() == NAMES - refused.keys()
    assert others(right, {"passed"}) == {}
    assert others(wrong, FAILED | {"needs_review"}) == {}
    agreeing = others(wrong, {"needs_review"})
    print(f"{len(agreeing)} of {len(IDIOMS)} agree, and {len(refused)} are refused for the solution.")
    assert len(agreeing) >= 0.85 * len(IDIOMS)
