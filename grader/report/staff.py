"""The staff's page: how the class did, and each student's code and results."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.gradebook import Grade, Gradebook, Overview
from grader.report.pages import HTML, outcome, render, result_parts, write_page
from grader.result import QuestionResult
from grader.submission.model import Cells
from grader.text import duration, points

BANDS = 20
Rows = list[int]  # students, by their place in the table


@dataclass
class Group:
    """Students whose answers to one question have something in common."""

    example: QuestionResult
    rows: Rows = field(default_factory=list)


@dataclass
class Tally:
    """How the class did on one question."""

    outcomes: Counter[str] = field(default_factory=Counter)
    scores: list[float] = field(default_factory=list)
    short: Rows = field(default_factory=list)
    bonus: bool = False
    sealed: bool = True


class ClassSummary:
    """Takes one grade at a time, and keeps only what the page shows."""

    def __init__(self, overview: Overview) -> None:
        self.overview = overview
        self.rows: list[dict[str, object]] = []
        self.pieces: dict[str, int] = {}  # most HTML and code recurs across a class, and is stored once
        self.details: list[object] = []
        self.final: dict[int, float] = {}
        self.so_far: dict[int, float] = {}
        self.states: defaultdict[str, Rows] = defaultdict(list)
        self.review: defaultdict[str, Rows] = defaultdict(list)
        self.lacking: defaultdict[str, Rows] = defaultdict(list)  # by library
        self.questions = {id: Tally() for id in overview.points}
        self.mistakes: dict[tuple[str, str], Group] = {}
        self.behaviours: dict[tuple[str, str], Group] = {}

    def add(self, grade: Grade, sources: dict[str, Cells]) -> None:
        row = len(self.rows)
        questions = grade.result.questions if grade.result else []
        self.rows.append(
            {
                "id": grade.id,
                "name": grade.name,
                "state": grade.state,
                "score": grade.score,
                "late": grade.lateness.total_seconds(),
                "lateness": duration(grade.lateness),
                "marks": self._store([outcome(question) for question in questions]),
                "mistakes": [question.mistake for question in questions if question.mistake],
                "comments": list(grade.comments.items()),
            }
        )
        graded = set(grade.result.files.values()) if grade.result else set()
        names = sorted(sources, key=lambda name: (name not in graded, name))
        files = [
            (name, [(n, self._store(text.split("\n\n"))) for n, text in sources[name].items()])
            for name in names
        ]
        self.details.append((self._store(result_parts(grade, self.overview.policy, for_staff=True)), files))
        self.states[grade.state].append(row)
        if grade.lateness:
            self.states["late"].append(row)
        if grade.score is not None:
            self.final[row] = grade.score
        if grade.result:
            self.so_far[row] = grade.result.score
            for library in grade.result.missing_libraries:
                self.lacking[library].append(row)
        for reason in grade.review:
            self.review[reason].append(row)
        for question in questions:
            self._count(row, question)

    def _store(self, texts: list[str]) -> list[int]:
        return [self.pieces.setdefault(text, len(self.pieces)) for text in texts]

    def _count(self, row: int, question: QuestionResult) -> None:
        tally = self.questions[question.id]
        tally.bonus = question.bonus
        tally.sealed &= question.sealed
        tally.outcomes[kind := outcome(question)] += 1
        if kind != "needs_review":
            tally.scores.append(question.score)
        if kind != "passed":
            tally.short.append(row)
        if kind in ("partial", "failed"):
            for groups, key in (self.mistakes, question.mistake), (self.behaviours, question.behaviour):
                if key:
                    groups.setdefault((question.id, key), Group(question)).rows.append(row)

    @property
    def unsealed(self) -> float:
        return sum(self.overview.points[id] for id, tally in self.questions.items() if not tally.sealed)

    @property
    def is_provisional(self) -> bool:
        """While most work awaits review, as with a manual question, the few final scores would mislead."""
        return len(self.final) < len(self.so_far) / 2

    @property
    def scores(self) -> dict[int, float]:
        return self.so_far if self.is_provisional else self.final

    def histogram(self) -> list[tuple[str, Rows]]:
        """Equal bands of the maximum. The last also holds full marks and more."""
        most = self.overview.max_score or sum(self.overview.points.values())
        bands: list[Rows] = [[] for _ in range(BANDS)]
        for row, score in self.scores.items():
            bands[min(BANDS - 1, int(round(score / most * BANDS, 6)))].append(row)
        edges = [points(most * band / BANDS) for band in range(BANDS)]
        ends = [f"to under {edge}" for edge in edges[1:]] + ["or more"]
        return [(f"{edge} {end}", rows) for edge, end, rows in zip(edges, ends, bands, strict=True)]


def largest_first(groups: dict[tuple[str, str], Group], at_least: int) -> list[Group]:
    return sorted((g for g in groups.values() if len(g.rows) >= at_least), key=lambda group: -len(group.rows))


def script() -> str:
    return (HTML / "report.js").read_text("utf-8")


def render_report(
    book: Gradebook,
    overview: Overview,
    links: Mapping[str, str] = {},
    mark_url: Callable[[str, str], str] | None = None,
) -> str:
    """In the app, `links` lead to its other pages, and `mark_url(question, student)` to an answer."""
    summary = ClassSummary(overview)
    for grade in book.grades(overview):
        summary.add(grade, book.sources(overview.name, grade.id))
    scores = list(summary.scores.values())
    return render(
        "report.html",
        script(),
        links=links,
        mark_url=mark_url,
        overview=overview,
        summary=summary,
        averages={"Median": statistics.median(scores), "Mean": statistics.fmean(scores)} if scores else {},
        mistakes=largest_first(summary.mistakes, at_least=1),
        groups=largest_first(summary.behaviours, at_least=2),
    )


def write_report(book: Gradebook, overview: Overview) -> Path:
    return write_page(book.folder / "report" / f"{overview.name}.html", render_report(book, overview))
