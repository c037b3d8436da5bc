import math


class Vector:
    """A vector that never changes."""

    def __init__(self, *parts):
        self.parts = tuple(parts)

    def __eq__(self, other):
        return isinstance(other, Vector) and self.parts == other.parts

    def __add__(self, other):
        # YOUR CODE HERE
        raise NotImplementedError("Task 1")

    def __mul__(self, factor):
        # TODO: task 2
        pass

    __rmul__ = __mul__

    def __matmul__(self, other):
        raise NotImplementedError

    def __abs__(self):
        return math.sqrt(self @ self)
