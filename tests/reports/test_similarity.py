import random

import pytest

from grader.report.similar import side_by_side
from grader.report.similarity import Fingerprinter, Pair, rank, rings

STUB = '''import numpy as np

def step(weights, data, rate):
    """One step."""
    rows, columns = data.shape[0], data.shape[1] - np.size(rate) * 2
    ### YOUR CODE HERE
    raise NotImplementedError
    ### END YOUR CODE
    return np.clip(weights, -rows, columns) / np.linalg.norm(weights)
'''
ANSWER = """errors = data[:, :-1] @ weights - data[:, -1]
    for row in range(rows):
        if abs(errors[row]) > 1e-3: weights -= rate * errors[row] * data[row, :-1]
    print('done', errors.max(axis=0))"""
RENAMED = """e = data[:, :-1] @ weights - data[:, -1]
    for größe in range(rows):
        if abs(e[größe]) > 1e-3: weights -= rate * e[größe] * data[größe, :-1]
    print('done', e.max(axis=0))"""
REFORMATTED = """errors = (
        data[:, :-1] @ weights  # predictions
        - data[:, -1]
    )

    '''My own idea.'''
    for row in range( rows ):
        if (abs(errors[row]) > 0.001):
            weights -= rate*errors[row] \\
                * data[row,:-1]
    print("finished", errors.max(axis=0,),);"""
FINGERPRINTER = Fingerprinter({"step.py": STUB})


def files(answer):
    return {"step.py": STUB.replace("raise NotImplementedError", answer)}


def marks(answer):
    return FINGERPRINTER.of_files(files(answer))


def invented(rng, lines=12):
    def term():
        return f"np.{rng.choice(['sum', 'exp', 'log', 'abs'])}({rng.choice('abc')}) {rng.choice('+-*/@')}"

    return "\n    ".join(f"a = {term()} {term()} {term()} {rng.randrange(9)}" for _ in range(lines))


def ranked(answers):
    return rank((student, marks(answer)) for student, answer in answers.items())


@pytest.mark.parametrize("disguise", [RENAMED, REFORMATTED])
def test_renaming_and_reformatting_change_no_fingerprint(disguise):
    assert marks(disguise) == marks(ANSWER) != []


def test_given_code_has_no_fingerprints_even_when_renamed():
    assert FINGERPRINTER.of_files({"step.py": STUB}) == []
    assert FINGERPRINTER.of_files({"other.py": STUB.replace("weights", "w").replace(" - ", "-")}) == []
    assert Fingerprinter({}).of_files({"step.py": STUB}) != []


def test_a_file_that_does_not_parse_still_counts():
    broken = {"step.py": 'def first(:\n    """never closed (\n' + files(ANSWER)["step.py"]}
    assert FINGERPRINTER.of_files(broken) == marks(ANSWER)


def test_a_padded_copy_and_a_partial_copy_come_first():
    rng = random.Random(0)
    answers = {f"s{n:02}": invented(rng) for n in range(30)}
    answers["padded"] = f"{answers['s03']}\n    {invented(rng, 30)}"
    answers["partial"] = "\n".join(answers["s07"].split("\n")[:6]) + f"\n    {invented(rng, 6)}"
    first, second, third, *_ = ranked(answers)
    assert first == (1, "padded", "s03")
    assert second[1:] == ("partial", "s07")
    assert second.share > 0.4 > 0.1 > third.share


def test_what_everyone_wrote_and_tiny_answers_are_weak_evidence():
    rng = random.Random(1)
    common = invented(rng, 30)
    answers = {f"s{n:02}": f"{common}\n    {invented(rng)}" for n in range(30)}
    answers["tiny-1"] = answers["tiny-2"] = invented(rng, 1)
    assert 0 < ranked(answers)[0].share < 0.2


def test_a_ring_is_found_whole_in_few_pairs():
    rng = random.Random(2)
    ring = dict.fromkeys((f"ring-{n}" for n in range(25)), invented(rng))
    copies = [pair for pair in ranked(ring | {f"s{n}": invented(rng) for n in range(60)}) if pair.share > 0.5]
    assert {id for pair in copies for id in pair[1:]} == set(ring)
    assert len(copies) <= 2 * len(ring)


def test_a_ring_takes_one_place_and_a_weak_link_does_not_join_it():
    ring = [Pair(0.95 - n / 200, "ring-0", f"ring-{n}") for n in range(1, 40)]
    others = [Pair(0.7, "a", "b"), Pair(0.69, "ring-1", "ring-2"), Pair(0.2, "a", "ring-3")]
    found = rings(ring + others, usual=0.1)
    assert [(len(ring.members), ring.share) for ring in found] == [(40, 0.945), (2, 0.7), (2, 0.2)]


def test_a_copy_is_found_where_every_passage_is_also_someone_elses():
    rng = random.Random(4)
    ways = [[[rng.getrandbits(60) for _ in range(50)] for _ in range(4)] for _ in range(12)]
    work = {f"s{n:03}": [mark for question in ways for mark in rng.choice(question)] for n in range(200)}
    assert rank((work | {"copy": work["s150"]}).items())[0] == (1, "copy", "s150")


def test_an_enormous_line_is_cut_short():
    assert len(marks("x = " + "1 + " * 200_000 + "2")) == len(marks("x = " + "1 + " * 2000)) > 0


def test_side_by_side_marks_shared_lines_by_file_or_cell():
    cell = files(f"x = data.T.sum(0) ** 2 % 7\n    {RENAMED}")["step.py"]
    [left], [right] = side_by_side(FINGERPRINTER, files(ANSWER), {"work.ipynb, cell 5": cell})["step"]
    assert (left.location, right.location) == ("step.py:7", "work.ipynb, cell 5, line 7")
    assert left.lines == [(7 + n, line, True) for n, line in enumerate(f"    {ANSWER}".split("\n"))]
    assert [same for _, _, same in right.lines] == [False, True, True, True, True]


def test_any_text_can_be_compared_and_shown():
    rng, shown = random.Random(3), 0
    parts = [
        *"ab1.=+()[]{}:;,'\"#\\\n\n\r\f\t\0\u2028é",
        "f'",
        '"""',
        "\ndef ",
        "\n# %% cell ",
        "    ",
        "1e",
        "0x",
    ]
    for _ in range(300):
        junk = {"junk.py": "".join(rng.choices(parts, k=120))}
        for left, right in side_by_side(FINGERPRINTER, junk, junk).values():
            assert left == right
            shown += 1
    assert shown > 100
