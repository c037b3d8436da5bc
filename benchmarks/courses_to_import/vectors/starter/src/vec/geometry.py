import math

from vec.core import Vector

RIGHT_ANGLE = None  # fill this in


def clamp(x, low, high):
    ...


def angle(a, b):
    """In radians."""
    raise NotImplementedError


def project(a, onto):
    scale = 0  # fix me
    return scale * onto
