"""Reads a stream's alarms without its vectors."""

from __future__ import annotations

import ssl
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ._alarm import Alarm, alarm_of, published_row, published_time
from ._batch import Gap, Position
from ._endpoint import Endpoint, Patience
from ._reader import Reader, log_gap, span_of
from ._times import When


def subscribe_alarms(address: str, stream: str, start: int | Position | None = None, *,
                     stop: int | Literal["now"] | None = None, since: When | None = None,
                     until: When | Literal["now"] | None = None, on_gap: Callable[[Gap], object] = log_gap,
                     token: str | None = None, tls: ssl.SSLContext | bool = False,
                     patience: Patience = Patience()) -> AlarmSubscription:
    """Connects to a daemon's publish port. Iterating over the result gives each alarm when it is raised or ends.

    The arguments choose rows as for `subscribe`. Alarms go on through new epochs.
    """
    return AlarmSubscription(Endpoint(address, token, tls), stream, span_of(start, stop, since, until), on_gap,
                             patience)


class AlarmSubscription(Reader[Alarm]):
    """Made by `subscribe_alarms`. An exception never skips an alarm: iterating again goes on from `position`."""

    _only_alarms = True

    def _take_item(self, publication: Any) -> Alarm | None:
        if not publication.HasField("alarm"):
            return None
        alarm = alarm_of(publication.alarm)
        row = published_row(alarm)
        if self._stop is not None and row >= self._stop:
            self._row = self._stop
            return None
        if self._until_ns is not None and published_time(alarm) >= np.datetime64(self._until_ns, "ns"):
            self._stop = self._row
            return None
        self._row = row + 1
        return alarm

    def _take_heartbeat(self, heartbeat: Any) -> None:
        super()._take_heartbeat(heartbeat)
        self._epoch = self._heartbeat_epoch or self._epoch
