"""The notebook's check cells. The kernel only gathers the code: the real judge grades it, in a subprocess."""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import msgspec

from grader.course.assignment import Assignment, find
from grader.course.markers import stubs
from grader.errors import InputError
from grader.submission.model import Cells, Submission

# Jupyter and Colab say which cell each run came from, and JupyterLab which cells have been deleted.
_cell_ids: dict[int, str] = {}  # by place in the history
_deleted: set[str] = set()


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython()


def _note_cell(_: Any) -> None:
    sent = getattr(_shell(), "parent_header", {}).get("metadata", {})
    id = sent.get("cellId") or sent.get("colab", {}).get("cell_id", "")
    _cell_ids[len(_shell().history_manager.input_hist_raw)] = id
    _deleted.update(sent.get("deletedCells", ()))
    _deleted.discard(id)


def _code() -> Cells:
    """Each cell as it was last run, so that no earlier version hides a fault that the notebook now has."""
    history = enumerate(_shell().history_manager.input_hist_raw)
    cells = {_cell_ids.get(number) or number: (number, source) for number, source in history if number}
    return dict(cell for id, cell in cells.items() if id not in _deleted)


def start(folder: str) -> Callable[..., None]:
    """Let the notebook stand in for the assignment's files, and return its `check`."""
    assignment, shell = find(folder), _shell()
    os.chdir(folder)
    # Or `from q1_softmax import softmax` would put the file's stub in place of the notebook's answer.
    sys.modules.update({file.removesuffix(".py"): shell.user_module for file in stubs(assignment)})
    shell.user_ns.setdefault("__file__", os.path.join(folder, f"{assignment.name}.ipynb"))
    shell.events.register("pre_run_cell", _note_cell)

    def check(question: str = "") -> None:
        """Grade one question, or all of them, from the cells that have been run."""
        if question and question not in assignment.questions:
            print(f"There is no question {question!r}. Choose from: {', '.join(assignment.questions)}.")
            return
        report = subprocess.run(
            [sys.executable, "-m", __name__, folder, question],
            input=msgspec.json.encode(_code()),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=os.path.dirname(folder),  # where no file of the student's can shadow a library
            env=os.environ | {"FORCE_COLOR": "1", "PYTHONUTF8": "1"},
        )
        print(report.stdout.decode(errors="replace"), end="")

    print(f"Ready: {assignment.manifest.title}")
    return check


def _grade(assignment: Assignment, question: str, code: Cells) -> None:
    from grader.judge.settings import Job, Settings
    from grader.pool.local import open_pool
    from grader.report.terminal import print_result

    work = Submission(student=assignment.name, notebooks={f"{assignment.name}.ipynb": code})
    with open_pool(assignment, Settings(assignment.default_seed, sandbox=None)) as pool:
        result = pool.grade(Job(work, [question] if question else None))
    if not result.files and all(found.status == "needs_review" for found in result.questions):
        raise InputError("There is nothing to check yet. Run the cells that hold your answers first.")
    # Which file was graded is no news here, nor that the cells further down have not been run.
    result.notes = [n for n in result.notes if not n.startswith("graded ") and not n.endswith("submission")]
    print_result(result, assignment.manifest.title)


if __name__ == "__main__":
    try:
        _grade(find(sys.argv[1]), sys.argv[2], msgspec.json.decode(sys.stdin.buffer.read(), type=Cells))
    except InputError as error:
        sys.exit(str(error))
