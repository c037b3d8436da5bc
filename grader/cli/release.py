"""`grader release`: write the students' repository, from solutions/ alone."""

import os
import shutil
import subprocess
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import msgspec

from grader.cli.build import authored, hand_out, requirements, write
from grader.cli.options import ASSIGNMENT
from grader.course import build, bundle, markers
from grader.course.assignment import Assignment, course_folders, read_text
from grader.course.contents import Files
from grader.errors import InputError
from grader.judge.settings import HINTS, Settings
from grader.pool.local import open_pool
from grader.report.terminal import say
from grader.verify import rehearsal
from grader.verify.leaks import answers_of_others, leaks

HARNESS = ".harness"  # a dot folder is not read as part of a clone that is handed in
URL = ".url"  # remembered for later releases


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "assignments",
        nargs="*",
        metavar="assignment",
        help=f"{ASSIGNMENT}; by default, those released before, or else all",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: release/ in the course")
    parser.add_argument("--url", help="where Colab can download a zip of the release; remembered")


def run(options: Namespace) -> int:
    sources = [source for name in options.assignments for source in authored(name)] or authored(None)
    out = (options.out or sources[0].root / "release").resolve()
    _check_folder(out, sources[0].root)
    earlier = course_folders(out)
    if earlier and not options.assignments:
        sources = [source for source in sources if source.name in earlier]
    if (url := options.url) is None:
        url = read_text(out / URL).strip() if (out / URL).is_file() else ""
    elif url and not url.startswith(("https://", "http://")):
        raise InputError(f"--url should be a web address that gives a zip of the release, not {url!r}.")

    # Nothing is written until every assignment has proved safe.
    released = [(source, _student_files(source, out, url)) for source in sources]
    warnings = _check_across(released, out)
    for source, files in released:
        hand_out(source, out / "assignments" / source.name, files)
    common: Files = {**bundle.skeleton("release"), **bundle.harness(HARNESS), URL: f"{url}\n".encode()}
    changed = write(out, common, {})
    _require(out, [line for source, files in released for line in requirements(source, files)])
    others = sorted(earlier.keys() - {source.name for source in sources})
    if others and any(name.startswith(HARNESS) for name in changed):
        say(f"The harness has changed. Release {', '.join(others)} again too, to renew the hints.")
    # Without a repository of its own, `git push` in this folder would push the course's.
    if not (out / ".git").exists() and shutil.which("git"):
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", out], check=True)
    for warning in warnings:
        say(warning, "yellow")
    say(f"Next: commit {os.path.relpath(out)} and push it to where students can clone it.", "bold")
    return 0


def _check_folder(out: Path, root: Path) -> None:
    is_within = any(out.is_relative_to(root / folder) for folder in ("solutions", "assignments"))
    if is_within or root.is_relative_to(out) or (out / "solutions").exists():
        raise InputError(
            f"A release cannot share {out} with a course's own files. Give --out another folder."
        )
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder.")
    if (out / ".git").exists() and shutil.which("git"):
        log = ["git", "-C", str(out), "log", "--all", "--max-count=1", "--", "solutions"]
        if subprocess.run(log, capture_output=True).stdout:
            raise InputError(f"The git history of {out} holds solutions/. Release into a new repository.")


def _student_files(source: Assignment, out: Path, url: str) -> Files:
    with open_pool(source, Settings(source.default_seed, sandbox=None)) as pool:
        files = build.student_files(source, {id: points.hidden for id, points in pool.points().items()}, url)
        tables, at_home = pool.public_hints(), pool.grade(rehearsal.solution_job(source))
    # A mistake's name may state the answer.
    unnamed = {id: {key: ("", hint) for key, (_, hint) in table.items()} for id, table in tables.items()}
    files[HINTS] = msgspec.json.format(msgspec.json.encode(unnamed, order="sorted")) + b"\n"

    # What staff left in the folder, by trying the assignment out there, would be pushed too.
    folder = out / "assignments" / source.name
    left = {str(path): path for path in build.worked_in(folder, build.files_in(folder).values())}
    _refuse(f"{source.name} would leak", leaks(source, {**files, **left}))
    _refuse(
        f"the solution of {source.name} fails public tests in the students' copy",
        rehearsal.problems(source, files, at_home),
    )
    return files


def _check_across(released: list[tuple[Assignment, Files]], out: Path) -> list[str]:
    """One assignment may give another's answer, once that is closed. Returns warnings of such answers."""
    together, earlier = {source.name: source for source, _ in released}, course_folders(out)
    everyone = dict(together)
    for name in sorted(earlier.keys() - together.keys()):
        with suppress(InputError, OSError):  # it may have been removed, or be half rewritten
            source = Assignment.load(released[0][0].folder.with_name(name))
            markers.stubs(source)
            everyone[name] = source
    warnings = []
    for name, folder in earlier.items():
        new = [source for source in together.values() if source.name not in earlier]
        places = answers_of_others(new, build.files_in(folder))
        warnings += [f"In {name}, which is released already, {place}." for _, place in places]
    for source, files in released:
        others = [other for other in everyone.values() if other is not source]
        known = answers_of_others(others, build.files_in(out / "assignments" / source.name))
        found = [pair for pair in answers_of_others(others, files) if pair not in known]
        _refuse(
            f"{source.name} gives away answers of an assignment that is released with it. "
            f"Release {source.name} by itself, once that one is closed",
            [place for other, place in found if other in together],
        )
        warnings += [
            f"In {source.name}, {place}. Push it only once {other} is closed." for other, place in found
        ]
    return warnings


def _refuse(cause: str, details: list[str]) -> None:
    if details:
        lines = (detail.replace("\n", "\n    ") for detail in dict.fromkeys([*details[:9], details[-1]]))
        raise InputError("\n  ".join([f"Nothing was released, because {cause}:", *lines]))


def _require(out: Path, lines: list[str]) -> None:
    """Only ever adds: earlier assignments keep their libraries, and staff may list more."""
    path = out / "requirements.txt"
    listed = read_text(path).splitlines() if path.exists() else [f"-e ./{HARNESS}"]
    names = set(map(bundle.library_name, listed))
    new = [line for line in dict.fromkeys(lines) if bundle.library_name(line) not in names]
    if new or not path.exists():
        path.write_bytes("".join(f"{line}\n" for line in listed + new).encode())
