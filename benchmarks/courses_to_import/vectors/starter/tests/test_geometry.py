import math

import pytest
import vec.geometry as geo
from vec import Vector, project


def test_clamp():
    assert [geo.clamp(x, 0, 1) for x in (-1, 0.5, 2)] == [0, 0.5, 1]


def test_constant():
    assert geo.RIGHT_ANGLE == pytest.approx(1.5708, abs=1e-4)


def test_angle(angles):
    for a, b, degrees in angles:
        assert math.degrees(geo.angle(Vector(*a), Vector(*b))) == pytest.approx(degrees)


def test_angle_clamps(monkeypatch):
    monkeypatch.setattr(geo, "clamp", lambda *args: 1)
    assert geo.angle(Vector(1, 0), Vector(0, 1)) == 0


def test_project():
    assert project(Vector(2, 3), Vector(2, 0)).parts == (2, 0)
