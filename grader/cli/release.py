"""`grader release`: write the students' repository, from solutions/ alone."""

import os
import shutil
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

from grader.cli.build import authored, requirements, write
from grader.cli.options import ASSIGNMENT
from grader.course import build, bundle, markers
from grader.course.assignment import Assignment, course_folders, read_text
from grader.errors import InputError
from grader.judge.settings import HINTS, Settings
from grader.pool.local import open_pool
from grader.report.terminal import say
from grader.submission.files import read_path
from grader.verify.leaks import leaks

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
    for source, files in released:
        write(out / "assignments" / source.name, files, markers.stubs(source))
    changed = write(
        out, bundle.skeleton("release") | bundle.harness(HARNESS) | {URL: f"{url}\n".encode()}, {}
    )
    _require(out, [line for source, files in released for line in requirements(source, files)])
    others = sorted(earlier.keys() - {source.name for source in sources})
    if others and any(name.startswith(HARNESS) for name in changed):
        say(f"The harness has changed. Release {', '.join(others)} again too, to renew the hints.")
    # Without a repository of its own, `git push` in this folder would push the course's.
    if not (out / ".git").exists() and shutil.which("git"):
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", out], check=True)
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


def _student_files(source: Assignment, out: Path, url: str) -> dict[str, bytes]:
    with open_pool(source, Settings(source.default_seed, sandbox=None)) as pool:
        files = build.student_files(source, {id: points.hidden for id, points in pool.points().items()}, url)
        tables = pool.public_hints()
    # A mistake's name may state the answer.
    unnamed = {id: {key: ("", hint) for key, (_, hint) in table.items()} for id, table in tables.items()}
    files[HINTS] = msgspec.json.format(msgspec.json.encode(unnamed, order="sorted")) + b"\n"

    # What staff left in the folder, by trying the assignment out there, would be pushed too.
    folder, exposed = out / "assignments" / source.name, dict(files)
    for path in build.worked_in(folder, Assignment(folder, source.manifest).files()):
        exposed[str(path)] = path.read_bytes()
    for name in [name for name in exposed if name.lower().endswith(".zip")]:
        inside = read_path(source.folder / name).files
        exposed |= {f"{name}/{member}": text.encode() for member, text in inside.items()}
    if found := leaks(source, exposed):
        raise InputError(
            "\n  ".join([f"Nothing was released, because {source.name} would leak:", *found[:10]])
        )
    return files


def _require(out: Path, lines: list[str]) -> None:
    """Only ever adds: earlier assignments keep their libraries, and staff may list more."""
    path = out / "requirements.txt"
    listed = read_text(path).splitlines() if path.exists() else [f"-e ./{HARNESS}"]
    names = set(map(bundle.library_name, listed))
    new = [line for line in dict.fromkeys(lines) if bundle.library_name(line) not in names]
    if new or not path.exists():
        path.write_bytes("".join(f"{line}\n" for line in listed + new).encode())
