import numpy as np


def make_data(n=40):
    x = np.linspace(-1, 1, n)
    return np.c_[np.ones(n), x], 2 + 3 * x
