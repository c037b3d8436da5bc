import math

from vec.core import Vector

RIGHT_ANGLE = math.pi / 2


def clamp(x, low, high):
    return max(low, min(high, x))


def angle(a, b):
    """In radians. (Staff: clamp, or rounding breaks acos.)"""
    return math.acos(clamp(a @ b / abs(a) / abs(b), -1, 1))


def project(a, onto):
    scale = (a @ onto) / (onto @ onto)
    return scale * onto
