"""The names that LMSs give to files, and the times in them."""

from datetime import datetime, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.lms import names as lms
from grader.lms.names import Label
from grader.lms.student import Moment
from grader.lms.times import parse_time

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
ids = st.integers(100, 10**9).map(str)
words = st.text("abcxyzéñ李ЖQ", min_size=1, max_size=8)
names = st.lists(words | st.sampled_from(["O'Neil", "A-B", "Jr.", "2"]), min_size=1, max_size=3).map(" ".join)
times = st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)).map(lambda time: time.replace(microsecond=0))
# A student may name a file so that it looks like the LMS's own part of the name.
decoys = [
    "_",
    " - ",
    "7",
    "2027_",
    "LATE_555_9999999999_",
    "_9_assignsubmission_file_",
    "_attempt_2001-01-01-01-01-01_",
]
decoys += ["anon_", " - Jan 1, 2001 101 AM - "]
files = st.lists(words | st.sampled_from(decoys), min_size=1, max_size=4).map(
    lambda parts: "".join(parts) + ".ipynb"
)


@seeded
@given(words, st.booleans(), ids, ids, files)
def test_canvas(name, late, id, attachment, file):
    assert lms.canvas(f"{name}{'_LATE' * late}_{id}_{attachment}_{file}") == Label(
        id, name, file, Moment(upload=int(attachment)), late
    )


@seeded
@given(names, ids, files | st.just(""))
def test_moodle(name, id, file):
    assert lms.moodle(f"{name}_{id}_assignsubmission_file_{file}") == Label(id, name, file)


@seeded
@given(names, words, times, files)
def test_blackboard(assignment, user, time, file):
    label = lms.blackboard(f"{assignment}_{user}_attempt_{time:%Y-%m-%d-%H-%M-%S}_{file}")
    assert label == Label(f"{assignment}_{user}", "", file, Moment(time))


@seeded
@given(ids, ids, names, times, files | st.just(""))
def test_brightspace(id, folder, name, time, file):
    when = f"{time:%b} {time.day}, {time.year} {int(f'{time:%I}')}{time:%M %p}"
    label = lms.brightspace(f"{id}-{folder} - {name} - {when}{file and ' - '}{file}")
    assert label == Label(id, name, file, Moment(time.replace(second=0)))


@seeded
@given(
    st.lists(st.text(max_size=3) | st.sampled_from([*decoys, "12-34 - ", "9999-99-99-99-99-99"])).map("".join)
)
def test_any_name_is_read_or_passed_over(name):
    for parse in lms.PARSERS.values():
        label = parse(name)
        assert label is None or (label.id in name and label.id)


@pytest.mark.parametrize(
    ("name", "id", "file", "late"),
    [
        ("team_1_4001_90001_double.py", "4001", "double.py", False),
        ("team_1_LATE_4001_90001_double.py", "4001", "double.py", True),
        ("onestudent_7_55_1_double.py", "7", "1_double.py", False),
        ("onestudent_late_4001_90001_double-3.py", "4001", "double.py", True),
        ("x_4001_90001_double-0f8fad5b-d9cb-469f-a165-70867728950e.py", "4001", "double.py", False),
        ("छात्रतीन_4001_90001_double.py", "4001", "double.py", False),
        ("นักเรียนสี่_LATE_4001_90001_double.py", "4001", "double.py", True),
        ("onestudent_4001_link.html", "4001", "link.html", False),
        ("LATE_anon_aB3xZ_90001_double.py", "aB3xZ", "double.py", True),
    ],
)
def test_awkward_canvas_names(name, id, file, late):
    label = lms.canvas_anonymous(name) or lms.canvas(name)
    assert (label.id, label.file, label.late) == (id, file, late)


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 00:05",
        "2027/3/1 0:05:00",
        "2027-03-01T00:05:00.250",
        "Monday, 1 March 2027, 12:05 AM",
        "Monday, March 1, 2027, 12:05\u202fam",
        "Mar 1, 2027 1205 AM",
        "01.03.2027 00:05",
        "1 maart 2027 0005",
        "1. März 2027 00:05",
        "1 de marzo de 2027 12:05 a. m.",
    ],
)
def test_times_as_they_are_written(text):
    assert parse_time(text) == datetime(2027, 3, 1, 0, 5)


def test_a_day_and_month_in_either_order_if_only_one_can_be_meant():
    assert parse_time("14/03/2027") == parse_time("3/14/2027") == datetime(2027, 3, 14, 23, 59)


def test_zones():
    noon = datetime(2027, 7, 1, 12, tzinfo=timezone.utc)
    for text in "08:00 America/New_York", "08:30 -03:30", "17:30:00.000000000 +0530", "12:00 Z":
        assert parse_time(f"2027-07-01 {text}") == noon


@pytest.mark.parametrize(
    "text",
    [
        "3/1/2027 23:59",
        "2027-02-30",
        "2027-03-01 23:59 EST",
        "2027-03-01 Mars/Base",
        "",
        "2027-03-01 25:00 pm",
        "2027-03-01 0:30 pm",
        "1 Junk 2027",
        "1 jui 2027",
        "2027-03-01 10:00 +05:99",
    ],
)
def test_a_time_that_could_mislead_is_refused(text):
    with pytest.raises(InputError, match="Write it like"):
        parse_time(text)
