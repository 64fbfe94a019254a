"""Reads a stream's vectors, and after a reconnect goes on from where it was."""

from __future__ import annotations

import operator
import ssl
from collections.abc import Callable, Iterator
from typing import Any, Literal

from . import _schema
from ._batch import Batch, Gap, Position, batch_of
from ._connection import Connection
from ._endpoint import Endpoint, Patience, keep_trying, log, recover
from ._errors import ConnectionLost, EpochChanged, ProtocolError, Refused
from ._framing import frame_of, parse


def _log_gap(gap: Gap) -> None:
    log.warning("gap: rows %d to %d are no longer kept", gap.first_row, gap.first_row + gap.rows - 1)


def _raise(change: EpochChanged) -> None:
    raise change


def subscribe(address: str, stream: str, start: int | Position | None = None, *,
              stop: int | Literal["now"] | None = None, epoch: int | None = None,
              on_gap: Callable[[Gap], object] = _log_gap, on_new_epoch: Callable[[EpochChanged], object] = _raise,
              token: str | None = None, tls: ssl.SSLContext | bool = False,
              patience: Patience = Patience()) -> Subscription:
    """Connects to a daemon's publish port. Iterating over the result gives the stream's batches.

    It begins at `start`, or with new rows, and ends before row `stop`, or never. All batches are of one epoch:
    `epoch`, or that of `start`, or else the first batch's. Another raises EpochChanged, unless `on_new_epoch` takes
    it instead. `on_gap` is told of rows that are no longer kept, which are otherwise logged.
    """
    row = start.row if isinstance(start, Position) else start
    if epoch is None and isinstance(start, Position):
        epoch = start.epoch
    if row is not None and operator.index(row) < 0:
        raise ValueError(f"rows count from 0, so there is no row {row}")
    if stop is not None and stop != "now":
        stop = operator.index(stop)
    return Subscription(Endpoint(address, token, tls), stream, row, stop, epoch, on_gap, on_new_epoch, patience)


class Subscription(Iterator[Batch]):
    """Made by `subscribe`. An exception never skips a row: iterating again goes on from `position`."""

    def __init__(self, endpoint: Endpoint, stream: str, row: int | None, stop: int | Literal["now"] | None,
                 epoch: int | None, on_gap: Callable[[Gap], object], on_new_epoch: Callable[[EpochChanged], object],
                 patience: Patience) -> None:
        self._endpoint, self._stream, self._patience = endpoint, stream, patience
        self._on_gap, self._on_new_epoch = on_gap, on_new_epoch
        self._row, self._is_row_known = int(row or 0), row is not None
        self._epoch = epoch or None
        self._heartbeat_epoch = 0  # Lets the daemon notice a wiped stream before any batch has come.
        self._rows_published = 0
        self._connection: Connection | None = None
        self._is_closed = False
        keep_trying(self._connect, patience.at_first)
        self._stop = self._rows_published if isinstance(stop, str) else stop

    @property
    def position(self) -> Position:
        """What follows the last batch given. Keep it, and pass it as `start` to resume."""
        return Position(self._row, self._epoch)

    def __next__(self) -> Batch:
        while not self._is_closed and (self._stop is None or self._row < self._stop):
            try:
                if (publication := self._receive()) is not None and (batch := self._take(publication)) is not None:
                    return batch
            except BaseException:
                self._disconnect()  # What was being read is asked for again.
                raise
        self.close()
        raise StopIteration

    def close(self) -> None:
        """Ends the iteration, also from another thread or a signal handler."""
        self._is_closed = True
        self._disconnect()

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<mife.Subscription to {self._stream!r} at {self._endpoint.address}, {self.position}>"

    def _connect(self) -> None:
        if self._is_closed:
            return
        request = _schema.Subscribe(stream=self._stream, from_row=self._row if self._is_row_known else None,
                                    epoch=self._epoch or self._heartbeat_epoch, token=self._endpoint.token)
        connection, answer = self._endpoint.greet(frame_of(request), self._patience.silence)
        publication = parse(_schema.Publication, answer)
        # The ingest port's Error has the field number of a Heartbeat.
        if publication.HasField("heartbeat") and parse(_schema.IngestReply, answer).error.message:
            raise Refused(f"{self._endpoint.address} is not the daemon's publish port")
        if publication.WhichOneof("kind") not in ("heartbeat", "error"):
            raise ProtocolError(f"{self._endpoint.address} did not begin with a heartbeat. Is it the publish port?")
        self._take(publication)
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

    def _take(self, publication: Any) -> Batch | None:
        match publication.WhichOneof("kind"):
            case "vectors":
                return self._take_vectors(publication.vectors)
            case "gap":
                self._on_gap(Gap(publication.gap.first_row, publication.gap.rows))
                self._row = publication.gap.first_row + publication.gap.rows
            case "heartbeat":
                self._take_heartbeat(publication.heartbeat)
            case "error":
                raise self._endpoint.refusal(publication.error.message)
        return None

    def _take_vectors(self, vectors: Any) -> Batch:
        if vectors.first_row != self._row:
            raise ProtocolError(f"the daemon sent row {vectors.first_row} when row {self._row} was due")
        batch = batch_of(vectors, self._stop)
        if self._epoch is not None and batch.epoch != self._epoch:
            self._on_new_epoch(EpochChanged(self._epoch, Position(batch.first_row, batch.epoch)))
        self._row, self._epoch = batch.first_row + len(batch), batch.epoch
        return batch

    def _take_heartbeat(self, heartbeat: Any) -> None:
        self._rows_published = heartbeat.next_row
        if not self._is_row_known:
            self._row, self._is_row_known = heartbeat.next_row, True
        if self._row <= heartbeat.next_row:
            self._heartbeat_epoch = heartbeat.epoch
