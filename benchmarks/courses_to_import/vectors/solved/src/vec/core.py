import math
from itertools import starmap
from operator import add


class Vector:
    """A vector that never changes."""

    def __init__(self, *parts):
        self.parts = tuple(parts)

    def __eq__(self, other):
        return isinstance(other, Vector) and self.parts == other.parts

    def __add__(self, other):
        ### BEGIN SOLUTION
        _same_length(self, other)
        return Vector(*starmap(add, zip(self.parts, other.parts)))
        ### END SOLUTION

    def __mul__(self, factor):
        # scale each part
        return Vector(*(factor * part
                        for part in self.parts))

    __rmul__ = __mul__

    def __matmul__(self, other):
        _same_length(self, other)
        return sum(a * b for a, b in zip(self.parts, other.parts))

    def __abs__(self):
        return math.sqrt(self @ self)


def _same_length(a, b):
    if len(a.parts) != len(b.parts):
        raise ValueError("the lengths differ")
