"""One upset of a plant, as the daemon reports it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ProtocolError

Kind = Literal["process", "sensor"]
State = Literal["active", "passed", "marked_normal", "became_normal", "given_up"]

_KINDS: dict[int, Kind] = {0: "process", 1: "sensor"}
_STATES: dict[int, State] = {0: "active", 1: "passed", 2: "marked_normal", 3: "became_normal", 4: "given_up"}


class Moment(NamedTuple):
    """A row, and its time in UTC."""

    row: int
    time: np.datetime64  # NaT if it has none.


@dataclass(eq=False, slots=True)
class AlarmTag:
    """A tag that is to blame. Values are in the plant's units, and NaN where there was none."""

    name: str
    share: float  # Of the blame.
    actual: float  # These two are of the alarm's traced row in which they were furthest apart.
    expected: float
    actual_trace: NDArray[np.float64]  # One per row, from the alarm's `trace_first_row` on.
    expected_trace: NDArray[np.float64]


@dataclass(eq=False, slots=True)
class Alarm:
    """One upset. It comes twice with the same `id`: when it is raised, and when it ends."""

    start: Moment
    end: Moment | None  # The first row that is not in alarm.
    peak: Moment
    peak_score: float
    kind: Kind
    state: State
    tags: tuple[AlarmTag, ...]  # The most to blame first.
    trace_first_row: int
    trace_time: NDArray[np.datetime64]
    raised_row: int

    @property
    def id(self) -> int:
        return self.start.row


def published_row(alarm: Alarm) -> int:
    return alarm.raised_row if alarm.end is None else alarm.end.row


def published_time(alarm: Alarm) -> np.datetime64:
    """That of the row that raised it is known only from the trace. Its start is a few rows earlier."""
    if alarm.end is not None:
        return alarm.end.time
    index = alarm.raised_row - alarm.trace_first_row
    return np.datetime64(alarm.trace_time[index]) if 0 <= index < len(alarm.trace_time) else alarm.start.time


def alarm_of(message: Any) -> Alarm:
    if message.kind not in _KINDS or message.state not in _STATES:
        raise ProtocolError("an alarm is of a kind or in a state that this package does not know. Upgrade it")
    if len(message.trace_time_ns) % 8:
        raise ProtocolError("the times of an alarm's trace are cut short")
    tags = tuple(AlarmTag(tag.name, tag.share, tag.actual, tag.expected, np.array(tag.actual_trace, np.float64),
                          np.array(tag.expected_trace, np.float64)) for tag in message.tags)
    return Alarm(_moment_of(message.start), _moment_of(message.end) if message.HasField("end") else None,
                 _moment_of(message.peak), message.peak_score, _KINDS[message.kind], _STATES[message.state], tags,
                 message.trace_first_row, np.frombuffer(bytearray(message.trace_time_ns), "<M8[ns]"),
                 message.raised_row)


def _moment_of(message: Any) -> Moment:
    return Moment(message.row, np.datetime64(message.time_ns if message.HasField("time_ns") else "NaT", "ns"))
