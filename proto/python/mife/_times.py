"""Turns the usual kinds of time into nanoseconds since 1970."""

from contextlib import suppress
from datetime import datetime, timedelta, timezone
from time import time_ns
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._tables import Table, is_pandas

# One or many of datetime64, datetime, pandas' times, or whole nanoseconds. A time with no zone is in UTC.
Times: TypeAlias = Any
# One time, or a duration back from now.
When: TypeAlias = datetime | np.datetime64 | int | timedelta | np.timedelta64


def index_times(table: Table) -> Times | None:
    """A DataFrame's DatetimeIndex, or its entry for a row that was taken out as a Series."""
    if is_pandas(table, "DataFrame") and is_pandas(table.index, "DatetimeIndex"):
        return table.index
    if is_pandas(table, "Series") and isinstance(table.name, datetime):
        return table.name
    return None


def nanoseconds_of(time: Times) -> NDArray[np.int64]:
    times = np.asarray(time.values if is_pandas(time, "Index", "Series") else time)
    if times.dtype == object:
        times = np.array([_in_utc(one) for one in times.flat]).reshape(times.shape)
    if times.dtype.kind in "iu" or times.size == 0:
        return times.astype("<i8")
    if times.dtype.kind != "M":
        raise TypeError(f"times must be datetimes or whole nanoseconds since 1970, not {times.dtype}")
    with suppress(OverflowError):
        nanoseconds = times.astype("<M8[ns]")
        if (nanoseconds.astype(times.dtype) == times).all():  # Older numpy overflows silently. NaT equals nothing.
            return nanoseconds.view("<i8")
    raise ValueError("a time is missing, or outside the years 1678 to 2261")


def moment_ns(when: When) -> int:
    if isinstance(when, timedelta | np.timedelta64):
        back = np.timedelta64(when).astype("<m8[us]")
        if not back >= np.timedelta64(0, "us"):
            raise ValueError(f"a duration counts back from now, so it cannot be {when}")
        when = np.datetime64(time_ns() // 1000, "us") - back
    nanoseconds = nanoseconds_of(when)
    if nanoseconds.ndim:
        raise TypeError(f"{when!r} is not one time")
    return int(nanoseconds)


def _in_utc(time: Any) -> Any:
    if hasattr(time, "to_datetime64"):  # pandas' own, which holds nanoseconds.
        return time.to_datetime64()
    if not isinstance(time, datetime):
        raise TypeError(f"{time!r} is not a time")
    return np.datetime64(time.astimezone(timezone.utc).replace(tzinfo=None) if time.tzinfo else time)
