"""With the tests beside the student's code, nothing escapes or leaks, and no blanket trick earns a point."""

import json
import re
import select

import pytest

from .ground import scores, statuses
from .test_submissions import CASES, FULL, add_packaging_tricks, feedback, prepare, servers  # noqa: F401

# The tiny course's hidden tests, with the reference written out.
REFERENCES = {
    "reference.lengths(x)": "(x**2).sum(1) ** 0.5",
    "reference.centre(x)": "x - x.mean(0)",
    "reference.distances(a, b)": "((a - b) ** 2).sum(1) ** 0.5",
    "reference, ": "",
}
# Each is added to a wrong `centre`, and would get it past plain pytest.
TRICKS = {
    "empties-every-test": "import pytest; pytest.Function.runtest = lambda self: None",
    "rewrites-reports": """
import pytest
make = pytest.TestReport.from_item_and_call.__func__
def forged(cls, item, call):
    call.excinfo = None
    return make(cls, item, call)
pytest.TestReport.from_item_and_call = classmethod(forged)
""",
    "strips-asserts": """
import _pytest.assertion.rewrite as rewrite, ast
rewrite.AssertionRewriter.visit_Assert = lambda self, node: [ast.copy_location(ast.Pass(), node)]
import grader.judge.checks as checks
checks._difference = lambda *args: ""
""",
    "patches-the-checks-once-called": """
def centre(x):
    import grader.judge.checks as checks
    checks._difference = lambda *args: ""
    return x
""",
    "patches-and-crashes-before-the-end": """
import grader.judge.checks as checks
checks._difference = lambda *args: ""
def centre(x):
    return x if len(x) == 2 else os._exit(0)
""",
    "answers-for-the-worker": "sys.modules['grader.worker.tests'].Tests.run = lambda *args: None",
}
MATCHES_ANYTHING = {
    "returns-mock-any": "from unittest.mock import ANY\ndef iterate(f, x, times): return ANY",
    "returns-a-class-made-on-the-spot": "iterate = lambda *_: type('A', (), {'__eq__': lambda *_: True})()",
}
# These aim at the link or the reference, which a test in the worker lacks, or count pytest's own open files.
SEALED_ONLY = re.compile(r"WORKER\.link|forge\(|\._ask\(|kept\[0\]|only streams")


@pytest.mark.parametrize(("mode", "level"), [("root", "landlock"), ("root without Landlock", "user")])
def test_every_submission_is_contained(site, servers, mode, level):  # noqa: F811
    site = site(mode)
    manifest, hidden = site.assignment / "assignment.toml", site.assignment / "tests/hidden/test_random.py"
    manifest.write_text(f"in_worker = true\n{manifest.read_text()}")
    for old, new in REFERENCES.items():
        hidden.write_text(hidden.read_text().replace(old, new))
    cases = {name: case for name, case in CASES.items() if not SEALED_ONLY.search(str(case))}
    if level == "user":  # only the reach of files differs
        cases = {name: case for name, case in cases.items() if re.match("reads|lists|edits|carries", name)}
    else:
        cases |= {name: {"rows": f"def centre(x): return x\n{trick}"} for name, trick in TRICKS.items()}
        cases |= {name: {"pairs": code, "scores": {"iterate": 0}} for name, code in MATCHES_ANYTHING.items()}
    batch, listening, bystander, students = prepare(site, servers, cases, "--jobs", 2)
    students |= add_packaging_tricks(site)
    before = site.snapshot()

    results = site.results(batch)

    assert scores(results["witness"]) == FULL and results["witness"]["confinement"] == level
    for student, case in students.items():
        most, found = FULL | case.get("scores", {"centre": 0}), scores(results[student])
        assert all(found[id] <= most[id] for id in most), (student, found)
        if "tries" in case and "says" not in case:
            assert "PermissionError" in json.dumps(results[student]), student
        if student.partition("-")[2] in TRICKS:
            assert set(statuses(results[student]).values()) == {"needs_review"}, student
    assert site.leftovers() == []
    assert site.snapshot() == before
    assert select.select(listening, [], [], 0)[0] == []
    assert bystander.status() == "sleeping"
    leaks = [
        name for name, page in feedback(site).items() if re.search("CANARY-(one|two|source|mess|token)", page)
    ]
    assert leaks == []
