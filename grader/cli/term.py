"""`grader term`: each student's total across assignments."""

import codecs
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import add_gradebook_option
from grader.cli.summary import open_grades, show_remarks
from grader.gradebook.term import Standing, Term
from grader.lms.matching import Finder
from grader.lms.student import Student
from grader.report.files import writing
from grader.report.term import account, print_table, rules, write_csv
from grader.report.terminal import say
from grader.text import counted


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("student", nargs="?", help="show how this student's total was reached")
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    with open_grades(options.out) as book:
        term = book.term()
        standings, roster = list(term.standings()), book.course.roster()
    if options.student:
        _explain(_find(options.student, standings, roster), term)
    else:
        _summarise(term, standings, options.out)
    return 0


def _summarise(term: Term, standings: list[Standing], out: Path) -> None:
    with writing(to := out / "term.csv") as stream:
        write_csv(codecs.getwriter("utf-8-sig")(stream), term, standings)  # Excel needs the byte-order mark
    print_table(term, standings)
    for line in rules(term):
        say(line)
    remarks = {
        "Provisional, awaiting review": [
            f"{standing.person.label}, {entry.column.name}: {entry.why}"
            for standing in standings
            for entry in standing.entries
            if entry.state == "needs_review" and entry.column.weight
        ],
        "Not on the course's roster": [
            standing.person.label
            for standing in standings
            if term.policy.roster and not standing.person.is_listed
        ],
        "Changed since its grades, and the last `grader batch` did not finish": [
            column.name for column in term.columns if column.overview and column.overview.is_outdated
        ],
    }
    show_remarks(remarks, out / "term.txt")
    say(f"Wrote {counted(len(standings), 'total')} to {to}. `grader term STUDENT` shows one's sum.", "bold")


def _find(wanted: str, standings: list[Standing], roster: list[Student]) -> Standing:
    aliases, by_id = {row.id: row.aliases for row in roster}, {s.person.id: s for s in standings}
    everyone = [
        Student(id=id, name=s.person.name, aliases=[*aliases.get(id, []), *s.person.ids.values()])
        for id, s in by_id.items()
    ]
    return by_id[Finder(everyone)(wanted).id]


def _explain(standing: Standing, term: Term) -> None:
    total = "no total yet" if standing.total is None else f"{standing.total:.2f}%"
    grade = "provisional" if standing.is_provisional else standing.letter
    say(f"{standing.person.label}: {', '.join(filter(None, [total, grade]))}", "bold")
    for entry in standing.entries:
        say(f"{entry.column.name}: {account(entry)}", indent=2)
    if term.policy.slip_days:
        say(f"{counted(standing.slip_days_left, 'slip day')} left", indent=2)
    for line in rules(term):
        say(line, "dim")
