"""`grader doctor`: try confinement out as `grader batch` would, and say what is in force."""

import os
import platform
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from grader.course.assignment import course_root
from grader.errors import InputError
from grader.judge.settings import course_secrets
from grader.program.model import Layout
from grader.report.terminal import say
from grader.sandbox import confine
from grader.sandbox.launch import launch

FILES = {
    "landlock": "It reads only Python and its libraries, and writes only in its own scratch folder.",
    "user": "It writes no files, but reads whatever every user can: keep secrets closed with chmod go-rwx.",
}


def add_options(parser: ArgumentParser) -> None:
    """It has none."""


def run(options: Namespace) -> int:
    abi, secrets = confine.landlock_abi(), []
    landlock = f"version {abi}" if abi else "not available"
    if 0 < abi < confine.TRUNCATE_ABI:
        landlock += f"; {confine.TRUNCATE_ABI} is needed"
    facts = {
        "System": f"{platform.system()} {platform.release()}, Python {platform.python_version()}",
        "Landlock": landlock,
        "libseccomp": "found" if confine.has_seccomp() else "not found",
        "User": "root, so workers run as nobody" if os.name == "posix" and os.geteuid() == 0 else "not root",
        "Course": "none here",
    }
    with suppress(InputError):
        root = course_root()
        facts["Course"], secrets = str(root), course_secrets(root)
    for name, fact in facts.items():
        say(f"{name:13}{fact}")
    try:
        with closing(launch(Layout(names={}, handed_out={}), True, secrets)) as template:
            level = template.ready()
    except InputError as error:
        say(f"{'Confinement':13}none", "bold red")
        say(str(error).removesuffix(" `grader doctor` says more."))
        say("You can still grade your own work.")
        return 1
    say(f"{'Confinement':13}{level}", "bold green")
    say("A worker has no network, starts no program and signals no process.")
    say(FILES[level])
    return 0
