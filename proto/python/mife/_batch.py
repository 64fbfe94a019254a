"""What a subscription gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._alarm import Alarm, alarm_of, published_row
from ._errors import ProtocolError

if TYPE_CHECKING:
    import pandas

_FLOAT, _TIME, _BOOL = np.dtype("<f4"), np.dtype("<M8[ns]"), np.dtype(bool)
_NO_SCORE = np.array(np.nan, _FLOAT).tobytes()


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
    score: NDArray[np.float32]  # 1 at the limit, and NaN while the monitor has none.
    in_alarm: NDArray[np.bool_]
    alarms: tuple[Alarm, ...]  # Those that these rows raise or end.

    def __len__(self) -> int:
        return len(self.time)

    def to_pandas(self, scores: bool = False) -> pandas.DataFrame:
        """The columns time, z1 to zk, coverage and residual, and with `scores` score and alarm, indexed by row."""
        import pandas

        components = dict(zip(component_names(self.vectors.shape[1]), self.vectors.T))
        monitor = {"score": self.score, "alarm": self.in_alarm} if scores else {}
        return pandas.DataFrame(
            {"time": pandas.DatetimeIndex(self.time, tz="UTC"), **components,
             "coverage": self.coverage, "residual": self.residual, **monitor},
            index=pandas.RangeIndex(self.first_row, self.first_row + len(self), name="row"))


def component_names(width: int) -> list[str]:
    return [f"z{number}" for number in range(1, width + 1)]


def batch_of(vectors: Any, stop: int | None, until_ns: int | None) -> Batch:
    """The rows of a Vectors message that come before row `stop`, and before the first that reaches `until_ns`."""
    # As bytearrays, so that the arrays can be written to.
    values, time = bytearray(vectors.values), bytearray(vectors.time_ns)
    coverage, residual = bytearray(vectors.coverage), bytearray(vectors.residual)
    first_row, width, rows = vectors.first_row, vectors.width, len(time) // 8
    score, in_alarm = bytearray(vectors.score or _NO_SCORE * rows), bytearray(vectors.in_alarm or rows)
    if (len(time), len(values), len(coverage), len(residual), len(score), len(in_alarm)) != (
            8 * rows, 4 * rows * width, 4 * rows, 4 * rows, 4 * rows, rows):
        raise ProtocolError("the fields of a Vectors message disagree on its number of rows")
    if stop is not None:
        rows = min(rows, stop - first_row)
    if until_ns is not None and (past := np.frombuffer(time, "<i8", rows) >= until_ns).any():
        rows = int(past.argmax())
    alarms: tuple[Alarm, ...] = ()
    if vectors.alarms:
        alarms = tuple(alarm for alarm in map(alarm_of, vectors.alarms) if published_row(alarm) < first_row + rows)
    return Batch(np.ndarray((rows, width), _FLOAT, values), np.ndarray(rows, _TIME, time),
                 np.ndarray(rows, _FLOAT, coverage), np.ndarray(rows, _FLOAT, residual),
                 first_row, vectors.model, vectors.epoch, vectors.settled, vectors.frozen,
                 np.ndarray(rows, _FLOAT, score), np.ndarray(rows, _BOOL, in_alarm), alarms)
