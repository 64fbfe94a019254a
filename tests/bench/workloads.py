"""The rows that mife and its peers are timed on."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float64]


def steady(rows: int, tags: int) -> Rows:
    """Each tag follows two of 12 hidden variables through its own curve, with noise."""
    random = np.random.default_rng(0)
    hidden = random.normal(size=(rows, 12))
    first, second = random.integers(12, size=(2, tags))
    values: Rows = hidden[:, first] * random.choice([-1, 1], tags) + 0.5 * hidden[:, second]
    values[:, 1::3] = np.tanh(values[:, 1::3])
    values[:, 2::3] = np.exp(values[:, 2::3] / 2)
    values += 0.2 * random.normal(size=values.shape)
    return np.ascontiguousarray(values)
