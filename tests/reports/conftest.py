import pytest

from grader.gradebook import Overview, open_gradebook
from grader.gradebook.grades import Conditions, StoredResult
from grader.gradebook.policy import Policy
from grader.lms.student import Student
from grader.result import QuestionResult, Result, TestResult
from grader.submission.model import Submission

OVERVIEW = Overview(
    name="week1",
    title="Week one",
    max_score=10,
    points={"mean": 4, "spread": 6},
    conditions=Conditions(),
    policy=Policy(due="2027-03-01 23:59 UTC", late_penalty=10),
)


class Class:
    """A gradebook that is filled directly, with no grading."""

    overview = OVERVIEW

    def __init__(self, book):
        self.book, self.students = book, []

    def add(self, id, spread=6, files=None, notebooks=None, student=None, test=None, cases=1, **question):
        """A student who got `mean` right and `spread` points for the other question."""
        status = question.pop("status", "passed" if spread == 6 else "failed")
        tests = [
            TestResult(**{"title": "Is right.", "hidden": False, "status": status} | (test or {}))
        ] * cases
        questions = [
            QuestionResult(id="mean", status="passed", score=4, max_score=4),
            QuestionResult(id="spread", status=status, score=spread, max_score=6, tests=tests, **question),
        ]
        result = Result(assignment="week1", student=id, score=4 + spread, max_score=10, questions=questions)
        files = files or ({} if notebooks else {"stats.py": f"# by {id}\n"})
        submission = Submission(student=id, files=files, notebooks=notebooks or {})
        graded = StoredResult(
            result=result, fingerprint=id, submission=submission.digest(), conditions=Conditions()
        )
        self.book.save("week1", submission, graded)
        self.students.append(Student(id=id, fingerprint=id, marked_late=False, **student or {}))

    def enrol(self, *missing):
        self.book.enrol(OVERVIEW, self.students + [Student(id=id) for id in missing], {})
        return list(self.book.grades(OVERVIEW))


@pytest.fixture
def klass(tmp_path):
    with open_gradebook(tmp_path / "grades", create=True) as book:
        yield Class(book)


@pytest.fixture
def visit(browser):
    """Opens a file, offline. The test fails if the page logs an error or asks for anything else."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(20_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert faults == []
