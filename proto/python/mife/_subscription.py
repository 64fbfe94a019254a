"""Reads a stream's vectors."""

from __future__ import annotations

import ssl
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from ._batch import Batch, Gap, Position, batch_of
from ._endpoint import Endpoint, Patience
from ._errors import EpochChanged, ProtocolError
from ._reader import Reader, Span, log_gap, span_of
from ._times import When


def _raise(change: EpochChanged) -> None:
    raise change


def subscribe(address: str, stream: str, start: int | Position | None = None, *,
              stop: int | Literal["now"] | None = None, since: When | None = None,
              until: When | Literal["now"] | None = None, epoch: int | None = None,
              on_gap: Callable[[Gap], object] = log_gap, on_new_epoch: Callable[[EpochChanged], object] = _raise,
              token: str | None = None, tls: ssl.SSLContext | bool = False,
              patience: Patience = Patience()) -> Subscription:
    """Connects to a daemon's publish port. Iterating over the result gives the stream's batches.

    It begins at `start`, or with new rows, and ends before row `stop`, or never. `since` and `until` do the same by
    time, or by a duration back from now. With `until` alone it begins with the first row that is kept.

    All batches are of one epoch: `epoch`, or that of `start`, or else the first batch's. Another raises EpochChanged,
    unless `on_new_epoch` takes it instead. `on_gap` is told of rows that are no longer kept, which are otherwise
    logged.
    """
    span = span_of(start, stop, since, until)
    return Subscription(Endpoint(address, token, tls), stream, span if epoch is None else replace(span, epoch=epoch),
                        on_gap, on_new_epoch, patience)


class Subscription(Reader[Batch]):
    """Made by `subscribe`. An exception never skips a row: iterating again goes on from `position`."""

    def __init__(self, endpoint: Endpoint, stream: str, span: Span, on_gap: Callable[[Gap], object],
                 on_new_epoch: Callable[[EpochChanged], object], patience: Patience) -> None:
        self._on_new_epoch = on_new_epoch
        super().__init__(endpoint, stream, span, on_gap, patience)

    def _take_item(self, publication: Any) -> Batch | None:
        if not publication.HasField("vectors"):
            return None
        vectors = publication.vectors
        if vectors.first_row != self._row:
            raise ProtocolError(f"the daemon sent row {vectors.first_row} when row {self._row} was due")
        batch = batch_of(vectors, self._stop, self._until_ns)
        if self._until_ns is not None and 8 * len(batch) < len(vectors.time_ns):
            self._stop = batch.first_row + len(batch)
            if not len(batch):
                return None
        if self._epoch is not None and batch.epoch != self._epoch:
            self._on_new_epoch(EpochChanged(self._epoch, Position(batch.first_row, batch.epoch)))
        self._row, self._epoch = batch.first_row + len(batch), batch.epoch
        return batch
