"""`grader submit`."""

import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import ASSIGNMENT
from grader.course import markers, own_work
from grader.course.assignment import MANIFEST, Assignment
from grader.course.tasks import tasks
from grader.errors import InputError
from grader.gradebook.answers import Answers
from grader.judge.settings import Job, Settings
from grader.pool.local import open_pool
from grader.report.terminal import print_total, say
from grader.result import FAILING
from grader.submission.files import members, read_members
from grader.submission.kinds import kind_of
from grader.submission.model import Submission


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=f"{ASSIGNMENT}; by default, the one you last worked on")
    parser.add_argument("--out", type=Path, metavar="ZIP", help="default: ASSIGNMENT.zip")


def run(options: Namespace) -> int:
    source = own_work.current(options.assignment)
    folder, out = source.student_folder, options.out or Path(f"{source.name}.zip")
    if out.suffix != ".zip" or out.resolve().is_relative_to(folder) or not out.parent.is_dir():
        raise InputError(f"{out} must be a .zip, in a folder that exists and lies outside {folder}.")
    work = own_work.read(source)
    with open_pool(source, Settings(source.default_seed, sandbox=None)) as pool:
        result = pool.grade(Job(work))
    for question in result.questions:
        if question.status == "needs_review" and not (question.manual or question.tests):
            raise InputError(f"{question.message} Put that right, and submit again.")
    others = _other_files(source)
    written, warnings = _written_answers(source, work.originals | others.originals)
    answers = _on_disk(folder, [*result.files.values(), *result.helpers, *written])
    handed_out = markers.generated(source).digests
    # Of code, only what is graded goes in: a spare copy could be taken for the answer.
    data = (name for name in others.originals if kind_of(name) not in ("source", "notebook"))
    own = [name for name in data if name not in (*answers, *handed_out) and (folder / name).is_file()]
    if not answers and not own:
        raise InputError(" ".join(["There is nothing to hand in yet.", *warnings]))
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in answers + own:
            archive.write(folder / name, name)
    say(f"Wrote {out}: {', '.join(answers)}", "bold")
    if own:
        say(f"With your own files: {', '.join(own)}")
    print_total(result)
    for statuses, words in (("not_attempted",), "Not attempted"), (FAILING, "Not right yet"):
        if ids := [question.id for question in result.questions if question.status in statuses]:
            warnings.append(f"{words}: {', '.join(ids)}")
    if others.too_large:
        warnings.append(f"Left out, as too large to hand in: {', '.join(others.too_large)}")
    for warning in [*warnings, *others.notes]:
        say(warning, "yellow")
    say("Nothing has been sent. Upload that file where your course tells you to.")
    return 0


def _other_files(source: Assignment) -> Submission:
    """The files of manual questions, and the data files that were not handed out, as staff will read them."""
    manual = [question for question in source.manifest.questions if question.manual]
    asked = {name for question in manual for name in (question.file, f"{source.name}.ipynb")}
    given = {MANIFEST, *markers.generated(source).digests}
    found = (
        member
        for member in members(source.student_folder)
        if member.name in asked
        or (member.name not in given and kind_of(member.name) not in ("source", "notebook", "zip"))
    )
    others = read_members(source.name, found)
    if others.refused:
        raise InputError(f"{others.refused} Put that right, and submit again.")
    return others


def _written_answers(source: Assignment, files: dict[str, bytes]) -> tuple[list[str], list[str]]:
    """The files that answer manual questions, and a warning for each question that has no answer."""
    manual = {id: task for id, task in tasks(source).items() if task.manual}
    if not manual:
        return [], []
    found = Answers(files, manual)
    answers = {id: found.to(id) for id in manual}
    return (
        [part.file for answer in answers.values() for part in answer.parts],
        [
            f"No answer to {id} was found. {answer.missing}"
            for id, answer in answers.items()
            if answer.missing
        ],
    )


def _on_disk(folder: Path, names: list[str]) -> list[str]:
    """What was graded here is what staff will grade: an answer inside an archive brings that archive."""
    paths = (path for name in names for path in (Path(name), *Path(name).parents))
    return sorted({path.as_posix() for path in paths if (folder / path).is_file()})
