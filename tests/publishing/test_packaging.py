"""Installed outside the checkout, from an empty folder to a graded class."""

import shutil
import zipfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, shell):
    folder = tmp_path_factory.mktemp("dist")
    shell(f"python3 -m build --no-isolation --outdir '{folder}'", REPOSITORY)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_whole_package_and_nothing_of_the_course(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = (path for path in (REPOSITORY / "grader").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert names == {path.relative_to(REPOSITORY).as_posix() for path in files}


def test_an_installed_wheel_starts_builds_grades_and_releases_a_course(wheel, shell, tmp_path):
    shell(f"python3 -m venv env; env/bin/python -m pip install --no-compile -I --no-deps '{wheel}'", tmp_path)
    (course := tmp_path / "course").mkdir()

    def grader(words):
        return shell(f"{tmp_path}/env/bin/grader {words}", course).stdout

    where = shell(f"{tmp_path}/env/bin/python -c 'import grader; print(grader.__file__)'", course).stdout
    assert where.startswith(str(tmp_path / "env"))
    grader("new a1_mine")
    grader("build")
    assert "known mistakes (2)" in grader("verify --seeds 1 --jobs 1")
    solution = (course / "solutions/a1_mine/scaling.py").read_text()
    (course / "assignments/a1_mine/scaling.py").write_text(solution.replace("x.mean(axis=0)", "x.mean()"))
    report = grader("grade")
    assert "Hint: Each column has its own mean." in report and "Score: 7/10" in report

    shutil.copytree(course / "assignments/a1_mine", tmp_path / "class/student-001")
    shutil.copytree(course / "solutions/a1_mine", tmp_path / "class/student-002")
    assert "lowest 7, highest 10" in grader("batch a1 ../class --jobs 1")
    grader("release")
    assert (course / "release/.harness/grader/report/html/base.html").exists()
    assert "numpy" in (course / "release/.harness/pyproject.toml").read_text()


def test_new_never_overwrites_and_stays_out_of_a_release(released, cli, tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    assert cli("new", "a1", cwd=tmp_path).returncode == 0
    assert {"mine", "/grades/"} <= set((tmp_path / ".gitignore").read_text().split())
    for name, folder, complaint in [
        ("a1", tmp_path / "solutions", "exists already"),
        ("../a2", tmp_path, "cannot name"),
        ("a2", released / "release", "students' copy"),
    ]:
        ended = cli("new", name, cwd=folder)
        assert ended.returncode == 2 and complaint in ended.stderr
