"""The rows that mife and its peers are timed on."""

import io
from pathlib import Path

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


def discrete(rows: int, tags: int) -> Rows:
    """Bin numbers from 0 to 7, and then a class that depends on the first six tags."""
    values = steady(rows, tags)
    values = np.column_stack([values, values[:, :6].sum(1)])
    codes: Rows = np.floor(values.argsort(0).argsort(0) * 8 / rows)
    return np.ascontiguousarray(codes)


def save_csv(path: Path, values: Rows, copies: int = 1) -> Path:
    text = io.BytesIO()
    np.savetxt(text, values, fmt="%.7g", delimiter=",")
    with path.open("wb") as file:
        file.write(",".join(f"x{column + 1}" for column in range(values.shape[1])).encode() + b"\n")
        for _ in range(copies):
            file.write(text.getbuffer())
    return path
