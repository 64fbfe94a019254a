"""Where a daemon is, how to be let in, and how long to keep trying."""

import logging
import math
import re
import ssl
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ._connection import Connection
from ._errors import ConnectionLost, Refused

log = logging.getLogger("mife")
_STALL_S = 6.0


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    at_first: float = 3  # For the first connection. Short: the address may simply be wrong.
    later: float = math.inf  # For a daemon that has gone to come back.
    silence: float = 30  # For a greeting or a heartbeat, after which the connection counts as lost.


def _host_and_port(address: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(?:\[(.+)\]|([^:/ ]+)):([0-9]{1,5})", address.strip())
    if not parts or int(parts[3]) > 65535:
        raise ValueError(f"an address is HOST:PORT, not {address!r}")
    return parts[1] or parts[2], int(parts[3])


class Endpoint:
    def __init__(self, address: str, token: str | None, tls: ssl.SSLContext | bool) -> None:
        self._places = deque(map(_host_and_port, address.split(",")))
        # With another daemon to try, one that owes an answer is not awaited for long.
        self.stall_s = _STALL_S if len(self._places) > 1 else None
        # Checked here because protobuf's own complaint would quote the token.
        if token is not None and not (isinstance(token, str) and token.isprintable()):
            raise ValueError("a token is a str of printable characters, with no line end")
        if not isinstance(tls, (ssl.SSLContext, bool)):
            raise TypeError("tls is True, False or an ssl.SSLContext")
        self.address, self.token = address, token or ""
        self._tls = ssl.create_default_context() if tls is True else tls or None

    def greet(self, greeting: bytes, patience_s: float) -> tuple[Connection, bytes]:
        """A new connection, and the daemon's answer to its first frame. Each address gets one try."""
        for _ in range(len(self._places) - 1):
            with suppress(ConnectionLost):
                return self._greet_next(greeting, patience_s)
        return self._greet_next(greeting, patience_s)

    def silence_s(self, patience_s: float) -> float:
        return min(patience_s, self.stall_s or math.inf)

    def _greet_next(self, greeting: bytes, patience_s: float) -> tuple[Connection, bytes]:
        self._places.rotate(-1)
        connection = Connection(*self._places[-1], self._tls, self.stall_s)
        connection.send(greeting)
        patience_s = self.silence_s(patience_s)
        answer = connection.receive(patience_s)
        if answer is None:
            raise ConnectionLost(f"{self.address} did not answer in {patience_s:g} s. Is it the right port?")
        return connection, answer

    def refusal(self, reason: str) -> Refused:
        """The daemon's words may quote what it was sent."""
        return Refused(reason.replace(self.token, "<token>") if self.token else reason)


def keep_trying(attempt: Callable[[], None], limit_s: float) -> None:
    """Until it no longer raises ConnectionLost, with pauses that grow to a second."""
    deadline, pause = time.monotonic() + limit_s, 0.01
    while True:
        try:
            return attempt()
        except ConnectionLost:
            if time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        pause = min(1.5 * pause, 1)


def recover(lost: ConnectionLost, connect: Callable[[], None], limit_s: float) -> None:
    log.warning("%s. Trying again", str(lost))
    time.sleep(0.01)  # A peer that greets and hangs up must not make this a busy loop.
    keep_trying(connect, limit_s)
    log.info("connected again")
