"""Which files students get, and which of their own count as work."""

import gzip
import hashlib
import json
import tracemalloc

import nbformat
import pytest
from msgspec import toml

from grader.course import build, contents, markers, own_work
from grader.course.assignment import Assignment
from grader.course.tasks import blank_digest, tasks
from grader.errors import InputError
from grader.judge.settings import layout
from grader.limits import MB
from grader.verify import rehearsal
from grader.verify.leaks import leaks

MARKED = "Why?\n### YOUR CODE HERE\nmodel = 1\n### END YOUR CODE\n"


@pytest.fixture
def author(course):
    """Adds files and lines of the manifest to the tiny assignment, and loads it."""
    folder = course / "solutions/a1_tiny"

    def add(files, top="", manual=""):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        question = f'[[question]]\nid = "why"\npoints = 1\nmanual = true\nfile = "{manual}"' if manual else ""
        manifest = folder / "assignment.toml"
        manifest.write_text(f"{top}\n{manifest.read_text()}\n{question}")
        return Assignment.load(folder)

    return add


def notebook(source):
    printed = nbformat.v4.new_output("stream", text="model output")
    return json.dumps(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source, outputs=[printed])]))


def test_only_files_with_a_role_are_handed_out_and_the_rest_are_listed(author):
    given = ["data/x.csv", "tests/data/y.csv", "corpus.txt", "figs/a b.png", "c.svg", "d.jpg"]
    secret = ["backup.tar.gz", "data/x.csv.bak", "figs/plot.png", "solved.ipynb", "tests/random_old.py"]
    handout = (
        "![a](figs/a%20b.png) <img src='./c.svg'> [see](solved.ipynb) ![](tests/hidden/e.png)\n\n[d]: d.jpg"
    )
    files = dict.fromkeys([*given, *secret, "v1/a.py", "v1/b.py", "tests/hidden/e.png"], "")
    before = set(build.student_files(author({}), {}))
    source = author(files | {"README.md": handout}, 'given = ["corpus.txt"]')
    handed_out = build.student_files(source, {})
    assert handed_out.keys() == before | set(given)
    assert build.left_out(source, handed_out) == [*secret, "v1/"]


@pytest.mark.parametrize(
    ("name", "text"), [("why.md", MARKED), ("why.py", f"# {MARKED}"), ("why.ipynb", notebook(f"# {MARKED}"))]
)
def test_a_marked_model_answer_is_handed_out_blank(author, name, text):
    source = author({name: text}, manual=name)
    blank = build.student_files(source, {})[name]
    assert b"Why?" in blank and b"model" not in blank
    assert tasks(source)["why"].blank == blank_digest(blank)


@pytest.mark.parametrize("name", ["why.md", "why.py", "why.ipynb", "why.pdf", "data/why.md"])
def test_an_unmarked_written_answer_is_handed_out_only_if_it_is_listed(author, name):
    source = author({name: notebook("model = 1")}, manual=name)
    assert build.left_out(source, build.student_files(source, {})) in ([name], ["data/"])
    assert tasks(source)["why"].blank == ""
    source = author({}, f'given = ["{name}"]')
    assert b"model" in contents.read(build.student_files(source, {})[name])


MODEL = "One large value drags the mean a long way."
PROSE = f"Why is it so, in a sentence?\n{markers.OPEN}\n{MODEL}\n![](model.png)\n{markers.CLOSE}\n"


@pytest.mark.parametrize("name", ["README.md", "data/old.md", "tests/data/notes.txt"])
def test_no_given_text_keeps_a_marked_region(author, name):
    handout = {"README.md": "<!-- ![](draft.png) -->", "draft.png": "", "model.png": ""}
    source = author(handout | {name: f"{handout['README.md']}\n{PROSE}"})
    files = build.student_files(source, {})
    assert b"Why is it so" in contents.read(files[name])
    assert [
        name for name in files if name.endswith(".png") or MODEL.encode() in contents.read(files[name])
    ] == []
    assert leaks(source, files) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("copy.md", MODEL.encode()),
        ("copy.txt", MODEL.encode("utf-16")),
        ("copy.md.gz", gzip.compress(MODEL.encode(), mtime=0)),
        ("copy.html", f"<p>{MODEL.replace('large', '<b>l&#97;rge</b>')}</p>".encode()),
        (
            "copy.ipynb",
            json.dumps(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(MODEL)])).encode(),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_copy_of_a_model_answer_is_found_in_any_form(author, name, content):
    source = author({"why.md": PROSE}, manual="why.md")
    assert leaks(source, {name: content}) == [f"{name} holds the line at why.md: {MODEL}"]


def test_a_test_may_not_reach_into_the_course_by_its_absolute_path(author, course):
    source = author({"tests/public/test_n.py": f"N = open({str(course / 'solutions/a1_tiny/n.txt')!r})"})
    (problem, *_) = rehearsal.problems(source, build.student_files(source, {}), None)
    assert problem.startswith("tests/public/test_n.py names")


def test_what_a_model_answer_imports_stays_secret(author):
    source = author({"why.py": "import proof", "proof.py": "x = 1"}, manual="why.py")
    assert build.left_out(source, build.student_files(source, {})) == ["proof.py", "why.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tools.py", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
        ("tools.py", "x = 1  # SOLUTION"),
        ("tools.py", "# your code here\nx = 1"),
        ("lab.ipynb", notebook("### BEGIN HIDDEN TESTS\nassert x\n### END HIDDEN TESTS")),
    ],
)
def test_a_marker_that_would_hide_nothing_stops_the_build(author, name, text):
    with pytest.raises(InputError, match=rf"{name}.*:1: write a marker"):
        build.student_files(author({name: text}, f'given = ["{name}"]'), {})


def test_a_comment_that_looks_like_a_marker_does_not_stop_grading(author):
    source = author({})
    with (source.folder / "rows.py").open("a") as file:
        file.write("    #      END OF YOUR CODE      #\n")
    assert "np.mean" not in layout(source).handed_out["rows.py"]


def test_the_students_manifest_names_no_hidden_test(author):
    public = ["tests", "tests/public/", "tests/*/test_examples.py::test_c*", "*test_centre*"]
    hidden = [
        "tests/hidden",
        "tests/hidden/*",
        "tests/*/test_random.py",
        "tests/hidden/test_random.py::test_a",
    ]
    source = author({})
    source.manifest.questions[0].tests = public + hidden
    assert toml.decode(build.student_files(source, {})["assignment.toml"])["question"][0]["tests"] == public


def test_data_is_never_held_in_memory(author, tmp_path):
    source = author({"data/large.bin": "\0" * (40 * MB)})
    files = build.student_files(source, {})
    tracemalloc.start()
    try:
        assert leaks(source, files) == []
        build.write(tmp_path / "out", files, {})
        assert tracemalloc.get_traced_memory()[1] < 20 * MB
    finally:
        tracemalloc.stop()
    assert (tmp_path / "out/data/large.bin").stat().st_size == 40 * MB


def test_a_line_end_between_two_chunks_keeps_its_digest():
    line = b"x" * (MB - 1)
    assert contents.digest("a", line + b"\r\n") == hashlib.sha256(line + b"\n").hexdigest()[:32]


def test_written_answers_are_work_and_own_data_is_graded(author):
    source = author({"why.md": MARKED, "data/given.csv": "1"}, manual="why.md")
    build.write(folder := source.student_folder, build.student_files(source, {}), markers.stubs(source))
    for name in "weights.npz", "notes.pdf":
        (folder / name).write_text("mine")
    assert own_work.is_untouched(source)
    assert sorted(own_work.read(source).originals) == ["pairs.py", "rows.py", "weights.npz"]
    (folder / "why.md").write_text("Because.")
    assert not own_work.is_untouched(source)
