from pathlib import Path

from vec import *


def test_project_table():
    for line in Path(__file__).with_name("table.txt").read_text().splitlines():
        x, y, want = map(float, line.split())
        assert project(Vector(x, y), Vector(0, 3)) == Vector(0, want)
