"""`grader mark`: serve the app for marking by hand."""

from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from urllib.parse import quote

from grader.cli.options import add_gradebook_option
from grader.cli.similar import given_code
from grader.cli.summary import open_grades
from grader.errors import InputError
from grader.gradebook.adjustments import user_name
from grader.gradebook.piles import Piles
from grader.report.pages import write_feedback
from grader.report.terminal import say


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help="the one that the link opens at")
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1 (8642, or else any that is free)")
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    try:
        from grader.marking.access import Site
        from grader.marking.app import HOST, listen
    except ModuleNotFoundError as error:
        raise InputError(
            f"Marking needs {error.name}. Install the `staff` extra: pip install '.[staff]'"
        ) from None
    with open_grades(options.out) as book:
        names = [book.overview(options.assignment).name] if options.assignment else book.assignments()
        for overview in map(book.overview, names):
            with book.transaction():  # a kill may have come between a mark and its page
                write_feedback(book.folder, overview, book.grades(overview))
        site = Site(Piles(book), user_name(), given_code)
        with closing(listen(site, options.port)) as server, suppress(KeyboardInterrupt):
            start = f"assignments/{quote(names[0])}/" if len(names) == 1 else ""
            print(f"http://{HOST}:{server.effective_port}/{site.token}/{start}", flush=True)
            say("Open that link, and keep it to yourself: the page makes links for other markers.")
            say("Each mark is stored as it is made. Ctrl+C stops the app.")
            server.run()
    return 0
