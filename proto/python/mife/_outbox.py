"""Keeps each request until it is acknowledged, and sends it again after a reconnect."""

import secrets
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from . import _schema
from ._connection import Connection
from ._endpoint import Endpoint, Patience, keep_trying, log, recover
from ._errors import ConnectionLost, Refused
from ._framing import frame_of, parse


class Outbox:
    def __init__(self, endpoint: Endpoint, stream: str, source: str, tags: Sequence[str], patience: Patience) -> None:
        self.patience = patience
        self.max_frame_bytes = 0
        self.unacknowledged_bytes = 0
        self._endpoint = endpoint
        run = 1 + secrets.randbelow(2**64 - 1)  # Not from `random`, which two programs may have seeded alike.
        self._hello = frame_of(_schema.IngestRequest(
            hello={"stream": stream, "source": source, "tags": tags, "token": endpoint.token, "run": run}))
        self._unacknowledged: deque[tuple[int, bytes]] = deque()  # Sequence numbers and frames.
        self._unwritten: deque[bytes] = deque()  # Those of the frames that this connection has not had.
        self._last_sequence = self._acknowledged = 0
        self._heard = time.monotonic()
        self._connection: Connection | None = None
        keep_trying(self._connect, patience.at_first)

    def add(self, request: Any) -> None:
        if not self._unacknowledged:
            self._heard = time.monotonic()
        self._last_sequence += 1
        request.sequence = self._last_sequence
        frame = frame_of(request)
        self._unacknowledged.append((self._last_sequence, frame))
        self._unwritten.append(frame)
        self.unacknowledged_bytes += len(frame)

    def exchange(self, max_unacknowledged_bytes: int) -> None:
        """Writes what was added, and waits until no more than this is unacknowledged."""
        try:
            while self._unacknowledged:
                if not self._connection:
                    keep_trying(self._connect, self.patience.later)
                    continue
                try:
                    return self._exchange_on(self._connection, max_unacknowledged_bytes)
                except ConnectionLost as lost:
                    self._take_last_words(self._connection)
                    self.disconnect()
                    recover(lost, self._connect, self.patience.later)
        except BaseException:
            self.disconnect()  # Half a frame may have been written.
            raise

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> None:
        connection, answer = self._endpoint.greet(self._hello, self.patience.silence)
        reply = self._checked(answer)
        if not reply.HasField("welcome"):
            raise Refused(f"{self._endpoint.address} is not the daemon's ingest port")
        if reply.welcome.last_sequence < self._acknowledged:
            log.warning("the daemon no longer knows the rows that it had acknowledged. "
                        "Its state was removed, or its journal is off")
        self._acknowledge(reply.welcome.last_sequence)
        self._unwritten = deque(frame for _, frame in self._unacknowledged)
        self.max_frame_bytes = reply.welcome.max_frame_bytes
        self._connection = connection

    def _exchange_on(self, connection: Connection, max_unacknowledged_bytes: int) -> None:
        while self._unwritten:
            connection.send(self._unwritten.popleft())
        while self._unacknowledged:
            must_wait = self.unacknowledged_bytes > max_unacknowledged_bytes
            stall_s = self._endpoint.stall_s
            if self._take_reply(connection, stall_s if must_wait else 0):
                continue
            if stall_s and time.monotonic() - self._heard > stall_s:
                raise ConnectionLost("the daemon acknowledges nothing")
            if not must_wait:
                return

    def _take_last_words(self, connection: Connection) -> None:
        """The daemon may have said why it hung up."""
        with suppress(ConnectionLost):
            while self._take_reply(connection, 0.1):
                pass

    def _take_reply(self, connection: Connection, patience_s: float | None) -> bool:
        body = connection.receive(patience_s)
        if body is not None:
            self._acknowledge(self._checked(body).ack.sequence)
        return body is not None

    def _checked(self, body: bytes) -> Any:
        reply = parse(_schema.IngestReply, body)
        if reply.HasField("error"):
            raise self._endpoint.refusal(reply.error.message)
        return reply

    def _acknowledge(self, sequence: int) -> None:
        self._heard = time.monotonic()
        while self._unacknowledged and self._unacknowledged[0][0] <= sequence:
            self._acknowledged, frame = self._unacknowledged.popleft()
            self.unacknowledged_bytes -= len(frame)
