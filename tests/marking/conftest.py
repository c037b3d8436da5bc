"""A small class, graded once, with prose in every form that students hand in."""

import base64
import http.client
import io
import json
import shutil
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image, ImageDraw

from grader.course import answer_cells
from grader.course.assignment import Assignment
from grader.course.notebook import notebook
from grader.gradebook import open_gradebook
from grader.gradebook.piles import Piles, key_of
from grader.marking.access import Site
from grader.marking.app import listen

QUESTIONS = """
[[question]]
id = "why"
points = 4
manual = true
file = "answers.md"
rubric = [
  { text = "Says that the mean becomes zero", points = 2 },
  { text = "Links this to conditioning", points = 2 },
  { text = "No answer", points = 0 },
]

[[question]]
id = "report"
points = 3
manual = true
file = "report.pdf"
"""
HANDOUT = "\n## Why centre: `why`\n\nExplain what subtracting $\\bar{x}$ does for gradient descent.\n"
BLANK = "# Why centre?\n\n(Your answer.)\n"
COPIED = "It makes the mean zero.\n"
ESSAY = r"""# Why centre?

After centring, $\frac{1}{n}\sum_i x_i = 0$, so the bias no longer trades off against the weights:

$$\kappa(X^\top X) = \frac{\lambda_{\max}}{\lambda_{\min}}$$

| Data | Steps |
|---|---|
| raw | 412 |
| centred | 37 |

![The loss](figures/loss.png)
"""


def picture(size=(420, 200)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).line([(x, 180 - 160 * 0.98**x) for x in range(0, size[0], 10)], "navy", 3)
    return image


def saved(image, format, **options):
    image.save(stream := io.BytesIO(), format, **options)
    return stream.getvalue()


def answered_notebook(assignment):
    """Solved, with a plot in the answer, and with no ids or metadata left."""
    book = json.loads(notebook(assignment))
    cells = [cell | {"source": "".join(cell["source"]), "metadata": {}} for cell in book["cells"]]
    place = next(n for n, cell in enumerate(cells) if cell["source"] == answer_cells.PLACEHOLDER)
    plot = {"image/png": base64.b64encode(saved(picture(), "PNG")).decode(), "text/plain": "<Figure>"}
    outputs = [{"output_type": "display_data", "data": plot, "metadata": {}}]
    code = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    cells[place : place + 1] = [
        cells[place] | {"source": "The valley gets *rounder*, as the plot shows."},
        code | {"source": "# plt.plot(losses)", "outputs": outputs},
    ]
    cells += [code | {"source": source} for source in assignment.sources.values()]
    cells = [{key: value for key, value in cell.items() if key != "id"} for cell in cells]
    return json.dumps(book | {"cells": cells, "nbformat_minor": 4})


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture(scope="session")
def graded_course(tmp_path_factory, cli):
    root = tmp_path_factory.mktemp("marking") / "course"
    folder = shutil.copytree(Path(__file__).parents[1] / "tiny_course", root) / "solutions/a1_tiny"
    for name, more in {"assignment.toml": QUESTIONS, "README.md": HANDOUT, "answers.md": BLANK}.items():
        with (folder / name).open("a") as stream:
            stream.write(more)
    manifest = folder / "assignment.toml"
    manifest.write_text(f'given = ["answers.md"]\n{manifest.read_text()}')
    assignment = Assignment.load(folder)
    right = assignment.sources
    wrong = right | {"rows.py": right["rows.py"].replace("axis=0", "axis=None")}
    pdf = saved(picture((600, 800)), "PDF", save_all=True, append_images=[picture((600, 800))] * 3)
    for student, files in {
        "essay": right
        | {"answers.md": ESSAY, "figures/loss.png": saved(picture(), "PNG"), "report.pdf": pdf},
        "copy-1": wrong | {"answers.md": COPIED},
        "copy-2": wrong | {"answers (1).md": COPIED.replace("\n", "\r\n").encode("utf-16")},
        "copy-3": wrong | {"answers.md": COPIED, "rows.py": wrong["rows.py"].replace(", axis=None", "")},
        "blank": right | {"answers.md": BLANK, "report.pdf": b"%PDF-1.4 cut short"},
        "notebook": {"Own Name.ipynb": answered_notebook(assignment)},
        "prose-only": {"answers.md": "Only words."},
    }.items():
        write(root / "class" / student, files)
    done = cli("batch", "a1", "class", "--jobs", 1, cwd=root)
    assert done.returncode == 0, done.stderr
    return root


class App:
    """The app on a copy of the graded course, served on loopback."""

    write = staticmethod(write)

    def __init__(self, root, link):
        self.root, self.link = root, link

    @staticmethod
    def key(student):
        return key_of("a1_tiny", student)

    def url(self, question="", student="", link=None):
        page = f"{link or self.link}assignments/a1_tiny/" + (question and f"questions/{question}")
        return f"{page}#{self.key(student)}" if student else page

    def request(self, url, body=None, **headers):
        address = urlsplit(url)
        connection = http.client.HTTPConnection("127.0.0.1", urlsplit(self.link).port, timeout=30)
        headers = ({} if body is None else {"Origin": f"http://{address.netloc}"}) | headers
        path = url.partition(address.netloc)[2]
        headers = {name: value for name, value in headers.items() if value}
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def invite(self, name):
        return json.loads(self.request(f"{self.link}markers", {"name": name}).body)["link"]

    def seat(self, question, marker=None):
        return Seat(self, self.url(question, link=marker and self.invite(marker)))

    def grades(self):
        with open_gradebook(self.root / "grades") as book:
            return {grade.id: grade for grade in book.grades(book.overview())}

    def scores(self, question):
        """Of those who have one."""
        found = (
            (id, q) for id, grade in self.grades().items() for q in grade.result.questions if q.id == question
        )
        return {id: q.score for id, q in found if q.status != "needs_review"}

    def items(self, question):
        with open_gradebook(self.root / "grades") as book:
            return list(book.rubrics.of("a1_tiny", question).items)

    def feedback(self, student):
        return (self.root / f"grades/feedback/a1_tiny/{student}.html").read_text("utf-8")


class Seat:
    """A marker's page, without the browser."""

    def __init__(self, app, url):
        self.app, self.url, self.view = app, url, {"tab": "first"}

    def ask(self, action, **body):
        reply = json.loads(self.app.request(f"{self.url}/{action}", self.view | body).body)
        self.view |= {name: reply[name] for name in ("key", "version") if name in reply}
        return reply

    def open(self, student):
        return self.ask("open", key=self.app.key(student))

    def edit(self, kind, value, **more):
        return self.ask("mark", edit={"kind": kind, "value": value, **more})

    def give(self, item):
        return self.edit("item", "given", part=item)


@pytest.fixture
def root(graded_course, tmp_path):
    return Path(shutil.copytree(graded_course, tmp_path / "course"))


@pytest.fixture
def app(root):
    with open_gradebook(root / "grades") as book:
        site = Site(Piles(book), "owner", lambda assignment: {})
        server = listen(site, 0)
        (thread := threading.Thread(target=server.run, daemon=True)).start()
        yield App(root, f"http://127.0.0.1:{server.effective_port}/{site.token}/")
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        thread.join(10)


@pytest.fixture
def connect(root):
    """To an app that the test starts itself."""
    return lambda link: App(root, link)
