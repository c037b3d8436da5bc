"""`grader gradescope`: write an autograder zip."""

import os
import shlex
import shutil
import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.build import authored, requirements
from grader.cli.options import ASSIGNMENT, count
from grader.course import bundle
from grader.course.assignment import MANIFEST, Assignment, course_folders
from grader.course.contents import Files, opened
from grader.errors import InputError
from grader.gradebook import open_gradebook
from grader.gradebook.store import FILE
from grader.gradescope import SEED, unfinished
from grader.judge.dependencies import course_files
from grader.pool.local import hidden_points
from grader.report.files import writing
from grader.report.gradescope import results_json
from grader.report.terminal import say
from grader.text import points

SPARE_SECONDS = 30  # past its own limit, Gradescope throws the results away


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", help=ASSIGNMENT)
    parser.add_argument("--out", type=Path, metavar="ZIP", help="default: ASSIGNMENT-gradescope.zip")
    parser.add_argument("--seed", help="default: the one that `grader batch` uses")
    parser.add_argument(
        "--show-hidden",
        choices=["after_published", "after_due_date", "visible"],
        default="after_published",
        help="when students see the outcomes of hidden tests, and their score (default: after_published)",
    )
    parser.add_argument(
        "--minutes", type=count, default=10, help="the timeout that is set in Gradescope (default: 10)"
    )


def _seed(source: Assignment) -> str:
    """As `grader batch` would choose it, with its gradebook in the usual place."""
    for folder in Path("grades"), source.root / "grades":
        if (folder / FILE).is_file():
            with open_gradebook(folder) as book:
                if overview := book.pending_overview(source.name) or book.last_overview(source.name):
                    return overview.chosen_seed or source.default_seed
    return source.default_seed


def run(options: Namespace) -> int:
    (source,) = authored(options.assignment)
    out = options.out or source.root / f"{source.name}-gradescope.zip"
    if any(
        out.resolve().is_relative_to(source.root / name) for name in ("solutions", "assignments", "release")
    ):
        raise InputError(
            f"The zip holds the solution, and students could get it from {out}. Put it elsewhere."
        )
    hidden_points(source)  # a fault in the tests is reported here, and not to the first student
    names = (name for name in course_files(source) if name != f"solutions/{source.name}/run.py")
    own: Files = {name: source.root / name for name in names}
    files = own | {SEED: (options.seed or _seed(source)).encode()}
    files |= bundle.harness("harness")
    # A student may hand in a whole clone, and the other assignments in it are known by their names.
    files |= {f"assignments/{name}/{MANIFEST}": b"" for name in course_folders(source.root)}
    files["requirements.txt"] = "".join(f"{n}\n" for n in ["./harness", *requirements(source, own)]).encode()
    files["unfinished.json"] = results_json(unfinished(source), options.show_hidden, 0)
    settings = f"ASSIGNMENT={shlex.quote(source.name)}\nSHOW_HIDDEN={options.show_hidden}\n"
    files["settings.sh"] = f"{settings}LIMIT={60 * options.minutes - SPARE_SECONDS}\n".encode()
    scripts = bundle.skeleton("gradescope")
    with writing(out) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in {**scripts, **files}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in scripts else 0o100644) << 16
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.file_size = len(content) if isinstance(content, bytes) else content.stat().st_size
            with opened(content) as original, archive.open(entry, "w") as packed:
                shutil.copyfileobj(original, packed)
    automatic = sum(q.points for q in source.manifest.questions if not (q.manual or q.bonus))
    say(f"Wrote {os.path.relpath(out)}. It holds the solution and the hidden tests: it is for staff only.")
    say(f"In Gradescope, give the autograder {points(automatic)} points and {options.minutes} minutes.")
    if manual := [question.id for question in source.manifest.questions if question.manual]:
        say(f"Add these as manually graded questions: {', '.join(manual)}.")
    return 0
