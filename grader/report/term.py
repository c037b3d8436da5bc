"""The term's totals as a table, a CSV file and a page, each with how they were reached."""

import csv
from codecs import StreamWriter
from collections import Counter
from collections.abc import Mapping
from statistics import median

from grader.gradebook.term import Column, Entry, Standing, Term
from grader.report.export import as_text
from grader.report.pages import render
from grader.report.terminal import console
from grader.text import counted, duration, points, printable

WORDS = {"missing": "missing", "excused": "excused", "not_yet_due": "not yet due", "needs_review": "review"}


def cell(entry: Entry) -> str:
    return WORDS.get(entry.state) or points(entry.grade and entry.grade.score or 0)


def account(entry: Entry) -> str:
    """What this assignment came to, in words."""
    grade = entry.grade
    if entry.state == "needs_review":
        held = f"; {counted(entry.slip_days, 'slip day')} held for it" if entry.slip_days else ""
        return f"awaiting review, so left out for now: {entry.why.rstrip('.')}{held}"
    if entry.state in ("excused", "not_yet_due"):
        return f"{WORDS[entry.state]}, so left out"
    parts = ["missing, so 0"]
    if grade and grade.score is not None:
        parts = [f"{points(grade.score)} of {points(grade.max_score)}"]
        if grade.overridden:
            parts.append("set by staff")
        if grade.lateness:
            parts.append(f"{duration(grade.lateness)} late")
        if grade.slip_days:
            parts.append(counted(grade.slip_days, "slip day"))
        if grade.penalty:
            parts.append(f"penalty {points(grade.penalty)}")
        if grade.bonus:
            parts.append(f"bonus {points(grade.bonus)}")
    if not entry.column.weight:
        parts.append("does not count")
    elif entry.is_dropped:
        parts.append("dropped")
    else:
        parts.append(f"gives {points(entry.share * entry.worth)} of {points(entry.worth)}%")
    return ", ".join(parts)


def rules(term: Term) -> list[str]:
    """How totals are reached, a line for each category."""
    lines, whole = [], sum(category.weight for category in term.categories.values()) or 1
    for name, category in term.categories.items():
        columns = [column for column in term.columns if column.category == name and column.weight]
        listed = ", ".join(_weighed(term, column) for column in columns) or "nothing yet"
        drops = f"; drops the lowest {category.drop_lowest}" if category.drop_lowest else ""
        lines.append(
            f"{name}, {points(100 * category.weight / whole)}%: {listed}{drops}"
            if name
            else f"Weights: {listed}"
        )
    if uncounted := [column.name for column in term.columns if not column.weight]:
        lines.append(f"Not counted: {', '.join(uncounted)}")
    if term.policy.slip_days:
        lines.append(
            f"{counted(term.policy.slip_days, 'slip day')} each, spent where they raise the total most"
        )
    return lines


def _weighed(term: Term, column: Column) -> str:
    is_known = column.overview or term.policy.rules(column.name).weight
    return f"{column.name} ({points(column.weight)})" if is_known else column.name


def short_names(term: Term) -> list[str]:
    """`a1` for a1_neural, so that a term's columns fit across a screen."""
    names = [column.name for column in term.columns]
    starts = [name.partition("_")[0] for name in names]
    return starts if len(set(starts)) == len(starts) and all(starts) else names


def print_table(term: Term, standings: list[Standing]) -> None:
    """Laid out here, since rich's own table takes seconds for a large class and cuts cells to fit."""
    from rich.cells import cell_len

    titles = ["student", *short_names(term), *(["slip left"] if term.policy.slip_days else []), "total", ""]
    rows = [titles]
    for standing in standings:
        left = [str(standing.slip_days_left)] if term.policy.slip_days else []
        total = "" if standing.total is None else f"{standing.total:.2f}"
        last = "provisional" if standing.is_provisional else standing.letter
        rows.append([standing.person.label, *map(_marked, standing.entries), *left, total, last])
    rows = [[printable(text) for text in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        middle = [gap + text for gap, text in zip(gaps[1:-1], row[1:-1], strict=True)]
        return "  ".join([row[0] + gaps[0], *middle, row[-1]]).rstrip()

    console().out(line(rows[0]), style="bold")
    console().file.write("".join(f"{line(row)}\n" for row in rows[1:]))
    if any(entry.is_dropped or entry.slip_days for standing in standings for entry in standing.entries):
        console().out("(in brackets): dropped   *: a slip day", style="dim")


def _marked(entry: Entry) -> str:
    text = "*" * entry.slip_days + cell(entry)
    return f"({text})" if entry.is_dropped else text


def write_csv(stream: StreamWriter, term: Term, standings: list[Standing]) -> None:
    """A score's cell has a number only if the student has that score."""
    writer = csv.writer(stream)
    each = [
        as_text(f"{column.name}{part}") for column in term.columns for part in ("", " state", " slip_days")
    ]
    writer.writerow(
        ["student", "name", "total", "letter", "provisional", "slip_days_left", *each, "reckoning"]
    )
    for person, entries, total, letter, is_provisional, left in standings:
        row = [
            as_text(person.id),
            as_text(person.name),
            "" if total is None else points(total),
            as_text(letter),
        ]
        row += ["yes" if is_provisional else "no", str(left)]
        for entry in entries:
            row += [cell(entry) if entry.state == "graded" else "", entry.state, str(entry.slip_days)]
        writer.writerow([*row, as_text(" | ".join(f"{e.column.name}: {account(e)}" for e in entries))])


def render_term(term: Term, standings: list[Standing], links: Mapping[str, str]) -> str:
    totals = [standing.total for standing in standings if standing.total is not None]
    letters = Counter(standing.letter for standing in standings)
    by_height = sorted(term.policy.letters, key=term.policy.letters.__getitem__, reverse=True)
    return render(
        "term.html",
        term=term,
        standings=standings,
        names=short_names(term),
        rules=rules(term),
        median=median(totals) if totals else None,
        letters={letter: letters[letter] for letter in by_height},
        links=links,
        cell=cell,
        account=account,
    )
