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


def drifting(rows: int, tags: int) -> Rows:
    """Every tag wanders by about its own spread in 10,000 rows, and so is binned anew again and again."""
    values: Rows = steady(rows, tags) + np.random.default_rng(1).normal(0, 0.01, (rows, tags)).cumsum(0)
    return values


def with_holes(rows: int, tags: int) -> Rows:
    return np.where(np.random.default_rng(1).random((rows, tags)) < 0.05, np.nan, steady(rows, tags))


def mostly_constant(rows: int, tags: int) -> Rows:
    """Three tags in four hold one value in 19 rows of 20."""
    values = steady(rows, tags)
    rests = (np.arange(tags) % 4 > 0) & (values < np.quantile(values[:2000], 0.95, axis=0))
    return np.where(rests, 0, values)


def line_protocol(values: Rows, fields_per_line: int) -> list[bytes]:
    """Bodies of about 10,000 readings, with a second to each row."""
    lines = [f"unit,line=l{first} " + ",".join(f"x{first + i}={value:.6g}" for i, value in enumerate(part)) + " {0}\n"
             for row in values[:1000] for first in range(0, len(row), fields_per_line)
             for part in [row[first:first + fields_per_line]]]
    per_row, per_body = len(lines) // min(1000, len(values)), 10_000 // values.shape[1]
    rows = ["".join(lines[row * per_row:][:per_row]) for row in range(len(lines) // per_row)]
    text = [rows[row % len(rows)].replace("{0}", str(1_700_000_000 + row)) for row in range(len(values))]
    return ["".join(text[first:first + per_body]).encode() for first in range(0, len(text), per_body)]
