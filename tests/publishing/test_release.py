import io
import json
import re
import shutil
import subprocess
import tarfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest

from grader.course import bundle, markers
from grader.course.assignment import Assignment, find_all
from grader.submission.files import read_path
from grader.verify.leaks import leaks

REPOSITORY = Path(__file__).parents[2]


def test_no_object_in_the_release_or_its_history_holds_a_secret(released):
    source, out = Assignment.load(released / "solutions/a1_tiny"), released / "release"
    objects = subprocess.check_output(["git", "cat-file", "--batch", "--batch-all-objects"], cwd=out)
    on_disk = [path for path in out.rglob("*") if path.is_file() and ".git" not in path.parts]
    everything = objects + b"".join(path.read_bytes() for path in on_disk)
    assert b"Measures two rows." in objects
    secrets = [
        "(x**2).sum(axis=1)",
        "np.mean(x, axis=0)",
        "measure(a - b)",
        "range(times)",
        source.default_seed,
    ]
    secrets += ["Measures any rows.", "test_random", "sums columns", "one mean for all", "ij,ij->i"]
    secrets += ["x.std(axis=0)", "Standardises any columns."]  # the starter's
    assert [secret for secret in secrets if secret.encode() in everything] == []
    assert [path for path in on_disk if path.suffix == ".pyc" or zipfile.is_zipfile(path)] == []


def test_a_fresh_clone_grades_with_its_own_harness_and_gives_hints(released, shell, run_job, tmp_path):
    clone = tmp_path / "clone"
    shell(f"git clone -q '{released}/release' clone", tmp_path)
    stub = (clone / "assignments/a1_tiny/rows.py").read_text()
    wrong = stub.replace("raise NotImplementedError", "return (x * x).sum(1)", 1)
    wrong = wrong.replace("raise NotImplementedError", 'raise ValueError("\\n::error::forged\\n# big")')
    (clone / "assignments/a1_tiny/rows.py").write_text(wrong)

    passed, log, summary = run_job(
        clone / ".github/workflows/public-tests.yml", "grade", None, workspace=clone
    )
    assert passed, log + summary
    assert "Hint: These are the squares of the lengths." in summary
    assert "Hidden tests hold 6 more points." in summary
    assert "::error::forged" in summary and "forged" not in log
    assert all(line.startswith("    ") for line in summary.splitlines())

    where = shell(".venv/bin/python -c 'import grader; print(grader.__file__)'", clone).stdout
    assert where == f"{clone}/.harness/grader/__init__.py\n"
    assert (clone / "requirements.txt").read_text() == "-e ./.harness\n"
    assert all(name.startswith("assignments/") for name in read_path(clone).files)
    shell("make submit", clone)
    assert zipfile.ZipFile(clone / "a1_tiny.zip").read("rows.py").decode() == wrong
    assert shell("git status --short", clone).stdout == " M assignments/a1_tiny/rows.py\n"


def test_releasing_next_weeks_assignment_loses_nothing(released, cli, tmp_path):
    root = Path(shutil.copytree(released, tmp_path / "course"))
    out = root / "release"
    assert cli("release", "--url", "https://example.org/course.zip", cwd=root).returncode == 0
    (out / "README.md").write_text("Our own words.\n")
    (out / "syllabus.md").write_text("Week 1\n")
    (out / "requirements.txt").write_bytes(b"\xef\xbb\xbf-e ./.harness\r\nscipy")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    for name in ("a2_next", "a3_later"):
        cli("new", name, cwd=root)
    (root / "solutions/a2_next/run.py").write_text("import absent_library\nimport nbclient\nimport yaml\n")
    (root / "solutions/a1_tiny/README.md").write_text("Half rewritten.\n")

    ended = cli("release", "a2", cwd=root)
    assert "kept README.md" in ended.stdout and "imports absent_library" in ended.stdout
    assert [path.name for path in before if path.read_bytes() != before[path]] == ["requirements.txt"]
    assert (out / "requirements.txt").read_text() == "-e ./.harness\nscipy\nnbclient\n"
    assert "https://example.org/course.zip" in (out / "assignments/a2_next/a2_next.ipynb").read_text()
    assert len(json.loads((out / "assignments/a2_next/hints.json").read_text())["standardise"]) == 1
    assert sorted(path.name for path in (out / "assignments").iterdir()) == ["a1_tiny", "a2_next"]


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.py", text)
    return content.getvalue()


def tarred(text):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        info = tarfile.TarInfo("old.zip")
        info.size = len(inner := zipped(text))
        archive.addfile(info, io.BytesIO(inner))
    return content.getvalue()


def as_notebook(text):
    return json.dumps(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text)])).encode()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("notes.txt", str.encode),
        ("old.zip", zipped),
        ("old.tar.gz", tarred),
        ("try.ipynb", as_notebook),
        ("fix.patch", lambda text: text.replace("\n", "\r\n+").encode()),
    ],
)
def test_a_copy_of_an_answer_is_found(name, pack):
    source = Assignment.load(REPOSITORY / "tests/tiny_course/solutions/a1_tiny")
    found = leaks(source, {name: pack(source.sources["rows.py"])})
    assert found[0].startswith(name) and "holds the line at rows.py:9" in found[0]


@pytest.mark.parametrize("name", ["solutions/a1_tiny/data/notes.txt", "release/assignments/a1_tiny/rows.py"])
def test_a_copy_of_the_solution_stops_the_release(course, cli, name):
    (course / name).parent.mkdir(parents=True, exist_ok=True)
    (course / name).write_text((course / "solutions/a1_tiny/rows.py").read_text().replace("###", "#"))
    ended = cli("release", cwd=course)
    assert ended.returncode == 2
    assert Path(name).name in ended.stderr and "holds the line at rows.py:9" in ended.stderr
    assert not (course / "release/Makefile").exists()


def test_an_answer_is_given_only_after_its_own_assignment(course, cli):
    cli("new", "a2_next", cwd=course)
    solved = re.sub(r".*###.*\n", "", (course / "solutions/a1_tiny/rows.py").read_text())
    (course / "solutions/a2_next/last_week.py").write_text(solved)
    (course / "solutions/a2_next/run.py").write_text("import last_week\n")
    ended = cli("release", cwd=course)
    assert ended.returncode == 2 and "last_week.py holds the answer at a1_tiny/rows.py:9" in ended.stderr
    assert not (course / "release").exists()
    assert cli("release", "a1", cwd=course).returncode == 0
    ended = cli("release", "a2", cwd=course)
    assert ended.returncode == 0 and "once a1_tiny is closed" in " ".join(ended.stdout.split())


READS_A_FILE = """

@pytest.mark.skip
def test_unfinished(): pass

from pathlib import Path

@pytest.mark.question("lengths")
@pytest.mark.parametrize("path", [None, *Path(__file__).parents[2].glob("cases/*")])
def test_cases(student, path):
    assert_close(student.lengths(np.loadtxt(Path(__file__).parents[2] / "x.txt", ndmin=2)), [5.0])
"""


def test_the_solution_must_pass_the_public_tests_in_the_students_copy(course, cli):
    folder = course / "solutions/a1_tiny"
    (folder / "cases").mkdir()
    for name in "x.txt", "cases/1":
        (folder / name).write_text("3 4")
    with (folder / "tests/public/test_examples.py").open("a") as file:
        file.write(READS_A_FILE)
    manifest = (folder / "assignment.toml").read_text()
    manifest = manifest.replace('id = "lengths"', 'id = "lengths"\ntests = ["*test_cases"]')
    (folder / "assignment.toml").write_text(manifest)
    ended = cli("verify", "--seeds", "1", cwd=course)
    assert "FAILED  the solution passes the public tests" in ended.stdout and "x.txt" in ended.stdout
    assert "skip or xfail (1)" in ended.stdout and "test_examples.py::test_unfinished" in ended.stdout
    (folder / "assignment.toml").write_text(f'given = ["x.txt"]\n{manifest}')
    ended = cli("release", cwd=course)
    assert ended.returncode == 2 and "lengths: some of its 3 public tests are not there" in ended.stderr
    (folder / "assignment.toml").write_text(f'given = ["x.txt", "cases"]\n{manifest}')
    (folder / "draft.txt").touch()
    assert "Left out: draft.txt\n" in cli("release", cwd=course).stdout
    assert (course / "release/assignments/a1_tiny/x.txt").read_text() == "3 4"


@pytest.mark.parametrize("out", [".", "..", "solutions/a1_tiny/out", "assignments"])
def test_a_release_stays_apart_from_the_course(course, cli, out):
    ended = cli("release", "--out", out, cwd=course)
    assert ended.returncode == 2 and "another folder" in ended.stderr


def test_a_repository_that_once_held_solutions_is_refused(course, cli, shell):
    script = "git init -q; git add .; git commit -qm a; git clone -q . ../copy; cd ../copy"
    shell(f"{script}; git rm -qr solutions; git commit -qm b", course)
    ended = cli("release", "--out", "../copy", cwd=course)
    assert ended.returncode == 2 and "history" in ended.stderr


def test_torch_is_pinned_as_in_our_makefile_and_only_where_it_is_used(monkeypatch):
    if not find_spec("torch"):
        pytest.skip("needs torch")
    monkeypatch.chdir(REPOSITORY)
    pin = re.search(r"TORCH \?= (\S+)", (REPOSITORY / "Makefile").read_text())[1]
    needs = [
        bundle.libraries(source, {name: text.encode() for name, text in markers.stubs(source).items()})
        for source in find_all()
    ]
    assert needs == [([], [])] + [([pin], [])] * 5


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        (["### YOUR CODE HERE", "### END YOUR CODE"], "`lengths` has no '### YOUR CODE HERE' region"),
        (["**2"], "fails lengths"),
    ],
)
def test_an_unmarked_or_wrong_answer_stops_the_release(course, cli, edits, cause):
    rows = course / "solutions/a1_tiny/rows.py"
    for old in edits:
        rows.write_text(rows.read_text().replace(old, "", 1))
    done = cli("release", cwd=course)
    assert done.returncode == 2 and cause in done.stderr and not (course / "release").exists()
