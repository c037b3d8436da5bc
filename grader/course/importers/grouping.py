"""Group a project's tests into questions, by the answer that each is about."""

import re
from collections import Counter
from pathlib import PurePosixPath

from grader.course.assignment import Question
from grader.course.importers.draft import depends_on, unique_id
from grader.course.importers.tracing import Traced


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _subject(cases: list[Traced]) -> str:
    """The answer that the test is named after, or else the last that it calls itself."""
    called = list(dict.fromkeys(name for case in cases for name in case.called))
    inner = {callee for case in cases for _, callee in case.calls}
    title = _plain(cases[0].function.partition("::")[2])
    named = [name for name in called if len(_plain(name)) > 2 and _plain(name) in title]
    outer = [name for name in called if name not in inner] or called
    return max(named, key=len) if named else next(reversed(outer), "")


def questions(tests: dict[str, list[Traced]], file_of: dict[str, str]) -> dict[str, Question]:
    """Given each test function's cases and each answer's file. Returns the question of each function.

    An answer whose name has a dot cannot be among `definitions`, since those must be unique.
    """
    subjects = {function: _subject(cases) for function, cases in tests.items()}
    for name, file in file_of.items():  # a file that no question names would not be graded
        if not any(file_of.get(subject) == file for subject in subjects.values()):
            counts = Counter(file_of.get(subject) for subject in subjects.values())
            callers = (f for f, cases in tests.items() if any(name in case.called for case in cases))
            if spare := next((f for f in callers if counts[file_of.get(subjects[f])] > 1), None):
                subjects[spare] = name
    by_subject: dict[str, Question] = {}
    keys = {function: subject or function.partition("::")[0] for function, subject in subjects.items()}
    for key in dict.fromkeys([*(name for name in file_of if name in keys.values()), *keys.values()]):
        wanted = key if key in file_of else PurePosixPath(key).stem.removeprefix("test_")
        id = unique_id(wanted, [question.id for question in by_subject.values()])
        points = list(keys.values()).count(key)
        by_subject[key] = Question(id, points, file_of.get(key) or next(iter(file_of.values())))
        by_subject[key].definitions = [key] if key in file_of and key.isidentifier() else []
    found = {function: by_subject[key] for function, key in keys.items()}
    _add_helpers(found, tests, file_of)
    _add_prerequisites(found, tests)
    for question in by_subject.values():
        question.definitions = None if question.definitions == [question.id] else question.definitions
    order = list(by_subject.values())
    return dict(sorted(found.items(), key=lambda item: order.index(item[1])))


def _add_helpers(found: dict[str, Question], tests: dict[str, list[Traced]], file_of: dict[str, str]) -> None:
    """An answer with no tests of its own joins the first question of its file that calls it."""
    for name, file in file_of.items():
        if name.isidentifier() and not any(name in question.names for question in found.values()):
            callers = (found[f] for f, cases in tests.items() if any(name in case.called for case in cases))
            if question := next((q for q in callers if q.file == file and q.names), None):
                question.definitions = [*question.names, name]


def _add_prerequisites(found: dict[str, Question], tests: dict[str, list[Traced]]) -> None:
    """What one answer calls comes first. What a test calls besides is added unless that makes a cycle."""
    owners = {name: question for question in found.values() for name in question.names}
    calls = sorted({call for cases in tests.values() for case in cases for call in case.calls})
    edges = [(owners[a], owners[b]) for a, b in calls if a in owners and b in owners]
    edges += [
        (found[f], owners[n]) for f, cases in tests.items() for c in cases for n in c.called if n in owners
    ]
    graph = {question.id: question.prerequisites for question in found.values()}
    for question, other in edges:
        if not depends_on(question.id, other.id, graph) and not depends_on(other.id, question.id, graph):
            question.prerequisites.append(other.id)
