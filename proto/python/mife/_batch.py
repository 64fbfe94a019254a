"""What a subscription gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ProtocolError

if TYPE_CHECKING:
    import pandas

_FLOAT, _TIME = np.dtype("<f4"), np.dtype("<M8[ns]")


class Position(NamedTuple):
    """The next row to read, and the epoch that it is expected to have. Two numbers, so JSON can hold it."""

    row: int
    epoch: int | None = None


class Gap(NamedTuple):
    """Rows that the daemon no longer keeps."""

    first_row: int
    rows: int


@dataclass(eq=False, slots=True)
class Batch:
    """Consecutive rows, all projected by one model."""

    vectors: NDArray[np.float32]  # Rows by components.
    time: NDArray[np.datetime64]  # In UTC.
    coverage: NDArray[np.float32]
    residual: NDArray[np.float32]
    first_row: int
    model: int
    epoch: int
    settled: bool
    frozen: bool

    def __len__(self) -> int:
        return len(self.time)

    def to_pandas(self) -> pandas.DataFrame:
        """The columns time, z1 to zk, coverage and residual, indexed by row number."""
        import pandas

        components = dict(zip(component_names(self.vectors.shape[1]), self.vectors.T))
        return pandas.DataFrame(
            {"time": pandas.DatetimeIndex(self.time, tz="UTC"), **components,
             "coverage": self.coverage, "residual": self.residual},
            index=pandas.RangeIndex(self.first_row, self.first_row + len(self), name="row"))


def component_names(width: int) -> list[str]:
    return [f"z{number}" for number in range(1, width + 1)]


def batch_of(vectors: Any, stop: int | None) -> Batch:
    """The rows of a Vectors message that come before row `stop`."""
    # As bytearrays, so that the arrays can be written to.
    values, time = bytearray(vectors.values), bytearray(vectors.time_ns)
    coverage, residual = bytearray(vectors.coverage), bytearray(vectors.residual)
    first_row, width, rows = vectors.first_row, vectors.width, len(time) // 8
    if (len(time), len(values), len(coverage), len(residual)) != (8 * rows, 4 * rows * width, 4 * rows, 4 * rows):
        raise ProtocolError("the fields of a Vectors message disagree on its number of rows")
    if stop is not None:
        rows = min(rows, stop - first_row)
    return Batch(np.ndarray((rows, width), _FLOAT, values), np.ndarray(rows, _TIME, time),
                 np.ndarray(rows, _FLOAT, coverage), np.ndarray(rows, _FLOAT, residual),
                 first_row, vectors.model, vectors.epoch, vectors.settled, vectors.frozen)
