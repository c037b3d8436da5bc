"""The command `name` is the module `grader.cli.name`, which has `add_options` and `run`."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from grader.errors import InputError
from grader.text import printable

COMMANDS = {
    "grade": "grade your own work, or one submission",
    "submit": "write the zip to hand in",
    "batch": "grade a class into the gradebook",
    "mark": "mark by hand in a browser, alone or as a team",
    "adjust": "set a score, comment or extension that survives regrading",
    "export": "write the grades, or fill in your LMS's sheet",
    "report": "write the staff's page and each student's feedback page",
    "return": "put the feedback in the form that your LMS takes back",
    "term": "total each student's scores across assignments",
    "similar": "show the submissions that share the most code",
    "build": "generate assignments/ from solutions/",
    "verify": "prove the stubs, solution, mistakes and hints sound",
    "new": "start an assignment, and a course if there is none here",
    "import": "make an assignment from nbgrader, otter or a pytest project",
    "release": "write the repository that students clone",
    "gradescope": "write an autograder zip",
    "doctor": "show how this machine confines other people's code",
}


def _parse(args: Sequence[str]) -> argparse.Namespace:
    root = argparse.ArgumentParser(prog="grader", description="Grade machine-learning assignments.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        parser = commands.add_parser(name, help=summary)
        if args and args[0] == name:  # importing the others would slow every command down
            module = importlib.import_module(f"grader.cli.{name}")
            module.add_options(parser)
            parser.set_defaults(run=module.run)
    return root.parse_args(args)


def main(args: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        options = _parse(sys.argv[1:] if args is None else args)
        return options.run(options)
    except InputError as error:
        print(f"grader: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except Exception:
        import traceback

        traceback.print_exc()
        print("grader: this is a fault of the grader's own, not of anyone's work.", file=sys.stderr)
        return 3
