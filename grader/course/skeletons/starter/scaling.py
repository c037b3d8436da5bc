"""Scaling features."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def standardise(x: Array) -> Array:
    """x: (n, d). Returns (n, d), with mean 0 and variance 1 in each column."""
    ### YOUR CODE HERE
    return (x - x.mean(axis=0)) / x.std(axis=0)
    ### END YOUR CODE


def correlations(x: Array) -> Array:
    """x: (n, d). Returns (d, d): the correlation of each column with each."""
    ### YOUR CODE HERE
    z = standardise(x)
    return z.T @ z / len(z)
    ### END YOUR CODE
