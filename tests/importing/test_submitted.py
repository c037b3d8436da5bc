"""nbgrader's tree of collected work."""

from datetime import datetime, timezone

import pytest

from grader.errors import InputError
from grader.lms.download import open_download


@pytest.fixture
def submitted(tmp_path):
    for folder, time in {
        "a/ps1": "2027-02-02 14:58:23.948203 UTC",
        "a/ps2": "",
        "b/ps1": "",
        "c/ps2": "",
    }.items():
        (tmp_path / "submitted" / folder).mkdir(parents=True)
        (tmp_path / "submitted" / folder / "problem1.ipynb").write_text(folder)
        if time:
            (tmp_path / "submitted" / folder / "timestamp.txt").write_text(time)
    return tmp_path / "submitted"


def test_only_this_assignments_work_is_read_with_its_time(submitted):
    with open_download(submitted, ["problem1.ipynb"], assignment="ps1") as download:
        times = {id: [moment.time for moment in work.uploads] for id, work in download.works.items()}
        (upload,) = download.works["a"].uploads.values()
        assert [file.name for entry in upload.entries for file in entry.files()] == ["problem1.ipynb"]
    assert times == {"a": [datetime(2027, 2, 2, 14, 58, 23, tzinfo=timezone.utc)], "b": [None]}


def test_it_does_not_guess_between_assignments(submitted):
    with (
        pytest.raises(InputError, match="ps1, ps2"),
        open_download(submitted, ["problem1.ipynb"], assignment="hw"),
    ):
        pass
