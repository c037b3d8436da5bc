import unittest

import pytest
from vec import Vector


def test_add():
    assert Vector(1, 2) + Vector(3, 4) == Vector(4, 6)


@pytest.mark.parametrize("factor", [0, 2, -1.5])
def test_scale(factor):
    assert factor * Vector(1, 2) == Vector(factor, 2 * factor)


class Products(unittest.TestCase):
    def test_dot(self):
        self.assertEqual(Vector(1, 2) @ Vector(3, 4), 11)

    @unittest.skip("next year")
    def test_cross(self):
        Vector(1, 0, 0) ^ Vector(0, 1, 0)
