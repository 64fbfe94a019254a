"""Follows a stream's publications, and after a reconnect goes on from where it was."""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import time_ns
from typing import Any, Literal, TypeVar

from . import _schema
from ._batch import Gap, Position
from ._connection import Connection
from ._endpoint import Endpoint, Patience, keep_trying, log, recover
from ._errors import ConnectionLost, ProtocolError, Refused
from ._framing import frame_of, parse
from ._times import When, moment_ns

_EARLIEST_NS = -2**63

Item = TypeVar("Item")
Self = TypeVar("Self", bound="Reader[Any]")


def log_gap(gap: Gap) -> None:
    log.warning("gap: rows %d to %d are no longer kept", gap.first_row, gap.first_row + gap.rows - 1)


@dataclass(frozen=True)
class Span:
    """The rows to read."""

    row: int | None
    epoch: int | None
    since_ns: int | None
    stop: int | None
    until_ns: int | None
    stops_now: bool


def span_of(start: int | Position | None, stop: int | Literal["now"] | None, since: When | None,
            until: When | Literal["now"] | None) -> Span:
    row, epoch = start if isinstance(start, Position) else (start, None)
    if row is not None and operator.index(row) < 0:
        raise ValueError(f"rows count from 0, so there is no row {row}")
    for end in (stop, until):
        if isinstance(end, str) and end != "now":
            raise TypeError(f'the only word that ends a subscription is "now", not {end!r}')
    since_ns = None if since is None else moment_ns(since)
    if row is None and since is None and until is not None:
        since_ns = _EARLIEST_NS  # Unlike row 0, it starts with what is kept and reports no gap.
    return Span(row, epoch, since_ns, None if stop is None or isinstance(stop, str) else operator.index(stop),
                None if until is None or isinstance(until, str) else moment_ns(until),
                isinstance(stop, str) or isinstance(until, str))


class Reader(Iterator[Item]):
    """An exception never skips a row: iterating again goes on from `position`."""

    _only_alarms = False

    def __init__(self, endpoint: Endpoint, stream: str, span: Span, on_gap: Callable[[Gap], object],
                 patience: Patience) -> None:
        self._endpoint, self._stream, self._patience, self._on_gap = endpoint, stream, patience, on_gap
        self._row, self._is_row_known = int(span.row or 0), span.row is not None
        self._since_ns, self._until_ns, self._stop = span.since_ns, span.until_ns, span.stop
        self._stops_now = span.stops_now  # The next connection's first heartbeat gives the last row.
        self._deadline_ns = span.until_ns
        self._epoch = span.epoch or None
        self._heartbeat_epoch = 0  # Lets the daemon notice a wiped stream before any batch has come.
        self._connection: Connection | None = None
        self._is_closed = False
        self._check_deadline()
        keep_trying(self._connect, patience.at_first)

    @property
    def position(self) -> Position:
        """What follows the last item given. Keep it, and pass it as `start` to resume."""
        return Position(self._row, self._epoch)

    def __next__(self) -> Item:
        while not self._is_closed and (self._stop is None or self._row < self._stop):
            try:
                self._check_deadline()
                if (publication := self._receive()) is not None and (item := self._take(publication)) is not None:
                    return item
            except BaseException:
                self._disconnect()  # What was being read is asked for again.
                raise
        self.close()
        raise StopIteration

    def close(self) -> None:
        """Ends the iteration, also from another thread or a signal handler."""
        self._is_closed = True
        self._disconnect()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<mife.{type(self).__name__} to {self._stream!r} at {self._endpoint.address}, {self.position}>"

    @abstractmethod
    def _take_item(self, publication: Any) -> Item | None:
        """Moves past a publication of any other kind than Gap, Heartbeat and Error."""

    def _check_deadline(self) -> None:
        """A stream that has stopped, or lags behind the clock, may never bring the row that reaches `until`."""
        if self._deadline_ns is not None and time_ns() >= self._deadline_ns:
            self._deadline_ns, self._stops_now = None, True
            self._disconnect()  # Its heartbeats may have waited in a buffer for long.

    def _connect(self) -> None:
        if self._is_closed:
            return
        request = _schema.Subscribe(stream=self._stream, from_row=self._row if self._is_row_known else None,
                                    since_ns=self._since_ns, only_alarms=self._only_alarms,
                                    epoch=self._epoch or self._heartbeat_epoch, token=self._endpoint.token)
        connection, answer = self._endpoint.greet(frame_of(request), self._patience.silence)
        publication = parse(_schema.Publication, answer)
        # The ingest port's Error has the field number of a Heartbeat.
        if publication.HasField("heartbeat") and parse(_schema.IngestReply, answer).error.message:
            raise Refused(f"{self._endpoint.address} is not the daemon's publish port")
        if publication.WhichOneof("kind") not in ("heartbeat", "error"):
            raise ProtocolError(f"{self._endpoint.address} did not begin with a heartbeat. Is it the publish port?")
        self._take(publication)
        if self._stops_now:
            rows = publication.heartbeat.next_row
            self._stop, self._stops_now = rows if self._stop is None else min(self._stop, rows), False
        self._connection = connection

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _receive(self) -> Any:
        """The next Publication, or None if it had to connect instead."""
        connection = self._connection
        if not connection:
            keep_trying(self._connect, self._patience.later)
            return None
        try:
            silence_s = self._endpoint.silence_s(self._patience.silence)
            body = connection.receive(silence_s)
            if body is None:
                raise ConnectionLost(f"the daemon has sent no heartbeat for {silence_s:g} s")
            return parse(_schema.Publication, body)
        except ConnectionLost as lost:
            self._disconnect()
            if not self._is_closed:
                recover(lost, self._connect, self._patience.later)
            return None

    def _take(self, publication: Any) -> Item | None:
        match publication.WhichOneof("kind"):
            case "gap":
                self._on_gap(Gap(publication.gap.first_row, publication.gap.rows))
                self._row = publication.gap.first_row + publication.gap.rows
            case "heartbeat":
                self._take_heartbeat(publication.heartbeat)
            case "error":
                raise self._endpoint.refusal(publication.error.message)
            case _:
                return self._take_item(publication)
        return None

    def _take_heartbeat(self, heartbeat: Any) -> None:
        if heartbeat.HasField("from_row"):
            self._row = heartbeat.from_row
            if not heartbeat.is_seeking:
                self._since_ns = None
        elif self._since_ns is not None or self._only_alarms:
            raise Refused(f"the daemon at {self._endpoint.address} is too old to read by time or to send alarms")
        elif not self._is_row_known:
            self._row = heartbeat.next_row
        self._is_row_known = True
        if self._row <= heartbeat.next_row:
            self._heartbeat_epoch = heartbeat.epoch
