"""Valid UTF-8 is read as UTF-8, whatever else it could be."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.lms.roster import people, read_roster
from grader.submission.files import source_text

OPTIMISERS = Path(__file__).parents[2] / "solutions/a2_regression/q3_optimizers.py"


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.text(st.characters(exclude_categories=["C"]), max_size=6), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_any_characters_in_code(word, encoding):
    code = f"def f(x):\n    {word} = x  # {word}\n    return {word}\n"
    assert source_text(code.encode(encoding)) == code


def test_greek_names_in_a_long_file():
    code = OPTIMISERS.read_text("utf-8").replace("param in params", "β in params").replace("lr *", "σ *", 1)
    assert source_text(code.encode()) == code


@pytest.mark.parametrize("name", ["σ β", "Ñ", "ÀÉ Îõ", "Đỗ Ø", "李 é"])
def test_names_in_a_sheet(tmp_path, name):
    (path := tmp_path / "roster.csv").write_text(f"id,name\n1,{name}\n", "utf-8")
    assert people(read_roster(path))[1].name == name


@pytest.mark.parametrize("data", [bytes(range(256)), "x = 1\n".encode("utf-16-le")])
def test_what_is_not_text_is_not_graded_as_code(data):
    with pytest.raises(ValueError, match="not text"):
        source_text(data)
