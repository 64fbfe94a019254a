"""Sends rows or readings to one stream."""

from __future__ import annotations

import ssl
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from time import time_ns
from typing import Any

import numpy as np

from . import _schema
from ._endpoint import Endpoint, Patience, log
from ._errors import Error
from ._outbox import Outbox
from ._tables import Table, as_floats, rows_of
from ._times import Times, index_times, nanoseconds_of

_USUAL_FRAME_BYTES = 1 << 20  # Larger frames are no faster, and cost the daemon memory.
_FRAME_OVERHEAD_BYTES = 64
_READING_BYTES = 8 + 8 + 3  # A time, a value, and a tag's number as a varint.


class Gateway:
    """Connects to a daemon's ingest port. Leaving its `with` block waits until all that was sent is on disk.

    Each call waits while the daemon is away or holds it back, or while over `max_unacknowledged_bytes` are kept for
    resending. `source` names this gateway in the daemon's status. It is for one thread at a time.
    """

    def __init__(self, address: str, stream: str, tags: Iterable[str], *, source: str = "python",
                 token: str | None = None, tls: ssl.SSLContext | bool = False, patience: Patience = Patience(),
                 max_unacknowledged_bytes: int = 32 << 20) -> None:
        if isinstance(tags, str):
            raise TypeError("tags is a list of names, not one name")
        self.address, self.stream, self.tags = address, stream, tuple(map(str, tags))
        self.taken = 0  # Rows and readings. After an exception it tells which of them need not be given again.
        self._tag_numbers = {tag: number for number, tag in enumerate(self.tags)}
        self._max_unacknowledged_bytes = max_unacknowledged_bytes
        self._is_closed = False
        self._outbox = Outbox(Endpoint(address, token, tls), stream, source, self.tags, patience)

    def send(self, rows: Table, time: Times | None = None, *, normal: bool = False) -> None:
        """Sends a table or one row. With neither `time` nor a DatetimeIndex, rows get their arrival time.

        With `normal`, they are history of normal running: they are learned, and raise no alarm.
        """
        values = np.atleast_2d(rows_of(rows, self.tags))
        time = index_times(rows) if time is None else time
        times = np.empty(0, "<i8") if time is None else np.atleast_1d(nanoseconds_of(time))
        if time is not None and times.shape != (len(values),):
            raise ValueError(f"{times.size} times came with {len(values)} rows")
        for part in self._parts(len(values), 8 * (len(self.tags) + 1)):
            self._send(len(values[part]), is_normal=normal,
                       rows={"time_ns": times[part].tobytes(), "values": _packed(values[part])})

    def send_readings(self, tag: str | Iterable[str], value: Any, time: Times | None = None, *,
                      normal: bool = False) -> None:
        """Sends single changes. Each argument is a sequence, or one item that holds for all. The default time is now.

        NaN means bad quality. A stream takes either rows or readings. `normal` is as for `send`.
        """
        try:
            numbers = [self._tag_numbers[name] for name in ([tag] if isinstance(tag, str) else tag)]
        except KeyError as unknown:
            raise ValueError(f"{unknown} is not one of this gateway's tags") from None
        columns = np.array(numbers, int), as_floats(value), nanoseconds_of(time_ns() if time is None else time)
        if any(column.ndim > 1 for column in columns) or len({column.size for column in columns} - {1}) > 1:
            raise ValueError("tags, values and times of the shapes {}, {} and {} do not pair up".format(
                *(column.shape for column in columns)))
        tags, values, times = np.broadcast_arrays(*columns)
        for part in self._parts(len(tags), _READING_BYTES):
            self._send(len(tags[part]), is_normal=normal, readings={
                "tag": tags[part].tolist(), "time_ns": times[part].tobytes(), "value": _packed(values[part])})

    def flush(self, *, settle: bool = False) -> None:
        """Closes the stream's open row and window, as at the end of a file, and waits.

        With `settle`, the rows so far were normal running, and the stream settles on them.
        """
        self._send(0, flush={"settles": settle})
        self.wait()

    def wait(self) -> None:
        """Returns once all that was sent is on the daemon's disk."""
        self._outbox.exchange(0)

    def close(self) -> None:
        """Waits, and hangs up."""
        try:
            if not self._is_closed:
                self.wait()
        finally:
            self._hang_up()

    def __enter__(self) -> Gateway:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self.close()
        elif isinstance(error, Exception):
            # The caller's own failure must neither lose earlier rows nor stay hidden while a daemon is away.
            self._outbox.patience = replace(self._outbox.patience, later=self._outbox.patience.at_first)
            with suppress(Error):
                self.close()
        else:
            self._hang_up()

    def __repr__(self) -> str:
        return f"<mife.Gateway to {self.stream!r} at {self.address}, {len(self.tags)} tags>"

    def _parts(self, count: int, bytes_each: int) -> Iterator[slice]:
        room = min(_USUAL_FRAME_BYTES, self._outbox.max_frame_bytes) - _FRAME_OVERHEAD_BYTES
        step = max(1, room // bytes_each)
        return (slice(first, first + step) for first in range(0, count, step))

    def _send(self, count: int, **fields: Any) -> None:
        if self._is_closed:
            raise ValueError("the gateway is closed")
        self._outbox.add(_schema.IngestRequest(**fields))
        self.taken += count
        self._outbox.exchange(self._max_unacknowledged_bytes)

    def _hang_up(self) -> None:
        if self._outbox.unacknowledged_bytes and not self._is_closed:
            log.warning("%r is closed with %d bytes unacknowledged", self, self._outbox.unacknowledged_bytes)
        self._is_closed = True
        self._outbox.disconnect()


def _packed(values: Any) -> bytes:
    return np.asarray(values, "<f8").tobytes()
