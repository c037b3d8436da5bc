"""Runs in the peers' environment, in a folder that importing.py has filled.

Usage: python importing_driver.py {nbgrader,otter,pytest} {build,grade} NAME
`grade` writes graded.json there.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from peer_driver import nbgrader_api, succeed


def build(tool: str, name: str) -> None:
    if tool == "nbgrader":
        succeed(nbgrader_api(Path.cwd()).generate_assignment(name))
    elif tool == "otter":  # it refuses a master whose solution fails a test
        (master,) = Path("source", name).glob("*.ipynb")
        subprocess.run(["otter", "assign", master.name, "../../dist"], cwd=master.parent, check=True)


def by_nbgrader(folder: Path) -> dict[str, float]:
    api, name, student = nbgrader_api(Path.cwd()), folder.name, folder.parent.name
    succeed(api.autograde(name, student))
    scores: dict[str, float] = {}
    with api.gradebook as book:
        for path in sorted(folder.glob("*.ipynb")):
            grades = {g.name: g.score for g in book.find_submission_notebook(path.stem, name, student).grades}
            kinds = (cell["metadata"].get("nbgrader", {}) for cell in json.loads(path.read_text())["cells"])
            tests = [kind["grade_id"] for kind in kinds if kind.get("grade") and not kind.get("solution")]
            scores |= {id: grades[id] for id in tests}
    return scores


def by_otter(folder: Path) -> dict[str, float]:
    from otter.api import grade_submission

    (path,), (autograder,) = folder.glob("*.ipynb"), Path("dist/autograder").glob("*.zip")
    found = grade_submission(str(path), str(autograder), quiet=True)
    return {id: found.get_score(id) for id in found.results}


def by_pytest(folder: Path) -> dict[str, float]:
    """A point for each test function, shared among its cases."""
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-v"], cwd=folder, capture_output=True, text=True
    )
    cases = defaultdict(list)
    for function, verdict in re.findall(r"(?m)^(tests/[^ \[]+)\S* (PASSED|FAILED|ERROR)", done.stdout):
        cases[function].append(verdict == "PASSED")
    return {function: sum(passes) / len(passes) for function, passes in cases.items()}


def main(tool: str, step: str, name: str) -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for variable in "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR":  # not the user's own kernels
        os.environ[variable] = str(Path("jupyter").resolve())
    if step == "build":
        build(tool, name)
        return
    grade = {"nbgrader": by_nbgrader, "otter": by_otter, "pytest": by_pytest}[tool]
    graded = {folder.parent.name: grade(folder) for folder in sorted(Path("submitted").glob(f"*/{name}"))}
    Path("graded.json").write_text(json.dumps(graded, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
