"""Gather what the page shows of one answer."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.gradebook.answers import Answer, Answers, Part, file_parts, suffix
from grader.gradebook.definitions import Span, definitions, graded_code
from grader.gradebook.piles import Entry, Pile
from grader.marking.display import Shown, difference, show
from grader.result import QuestionResult, Result
from grader.submission.model import Cells, Submission

BEFORE_FILES_WERE_KEPT = "Only the code of this work was kept. Run `grader batch` on the download again."


def _code_parts(code: dict[str, Cells]) -> list[Part]:
    return [Part("code", name, text, cell=n) for name, cells in code.items() for n, text in cells.items()]


class Work:
    """One version of a student's work, as it answers one question."""

    def __init__(self, pile: Pile, fingerprint: str) -> None:
        self.pile, book, name = pile, pile.book, pile.overview.name
        self.submission = book.work_without_originals(name, fingerprint) or Submission(student="")
        self.files = book.originals.files(name, fingerprint)
        graded = book.graded_work(name, fingerprint)
        self.result = graded.result if graded else Result.of(name, "", [], [])
        self.question = next((q for q in self.result.questions if q.id == pile.question), None)
        self.code = graded_code(self.submission, self.result)

    @cached_property
    def spans(self) -> list[Span]:
        return definitions(self.code, self.result, self.question, self.pile.task) if self.question else []

    @cached_property
    def answer(self) -> Answer:
        if self.submission.refused:
            return Answer([], self.submission.refused)
        if not self.pile.task.manual:
            # Of a notebook, the cells with the definitions. Of a file, all, with those picked out.
            places = {(span.file, span.cell) for span in self.spans}
            parts = _code_parts(self.code)
            parts = [part for part in parts if (part.file, part.cell) in places] or parts
            names = ", ".join(self.pile.task.definitions)
            return Answer(
                parts,
                "" if places or (parts and not names) else f"No definition of {names or 'it'} was found.",
            )
        if self.submission.code and not self.files:
            return Answer([], BEFORE_FILES_WERE_KEPT)
        return self._answers.to(self.pile.question)

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self.files, self.pile.overview.tasks)

    @property
    def unclaimed(self) -> list[str]:
        return self._answers.unclaimed if self.pile.task.manual else []

    @property
    def compared(self) -> list[Part]:
        """All that a mark rests on."""
        if self.pile.task.manual and not self.answer.missing:
            others = self.unclaimed
        else:
            others = [name for name in self.files if name not in self.code or suffix(name) == ".ipynb"]
        listed = (f"[a {suffix(name)[:8]} file, {self.files.digests[name][:8]}]" for name in others)
        shown = self.answer.parts if self.pile.task.manual else _code_parts(self.code)
        return [*shown, Part("text", "", "\n".join(sorted(listed)))]

    def shown(self) -> Shown:
        return show(self.answer.parts, self.spans)

    def file(self, place: int) -> Shown:
        name = list(self.files)[place]
        return show(file_parts(name, self.files[name]))

    def disguise(self) -> Callable[[str], str]:
        """Puts a name that does not give the student away in place of each file's own."""
        asked = {PurePosixPath(task.file).name for task in self.pile.overview.tasks.values()}
        work = self.submission
        aliases = {
            name: last if (last := PurePosixPath(name).name) in asked else f"file-{n}{suffix(name)[:8]}"
            for n, name in enumerate(
                dict.fromkeys([*self.files, *work.code, *work.unread, *work.too_large]), 1
            )
        }
        names = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True)))
        pattern = re.compile(rf"(?<!\w)(?:{names})(?!\w)")
        return lambda text: pattern.sub(lambda name: aliases.get(name[0], ""), text)

    def tests(self, disguised: Callable[[str], str]) -> QuestionResult | None:
        if not (question := self.question):
            return None
        tests = [
            replace(t, location=disguised(t.location), message=disguised(t.message)) for t in question.tests
        ]
        return replace(question, tests=tests, message=disguised(question.message))


def earlier(pile: Pile, entry: Entry) -> Work | None:
    """The work that an outdated mark was made on."""
    student = entry.students[0]
    answer = pile.answers.get(student.fingerprint)
    outdated = [made for made in entry.made if made.is_of_other_work(student, answer)]
    return Work(pile, outdated[-1].submission) if outdated and entry.mark.has_changed else None


def changes(old: Work, new: Work) -> list[str]:
    return difference(old.compared, new.compared)
