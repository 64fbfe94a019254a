"""One blocking connection that carries frames."""

import socket
import ssl
from contextlib import suppress

from ._errors import ConnectionLost, Error, TlsFailed
from ._framing import take_frame

_CONNECT_PATIENCE_S = 10
_READ_BYTES = 1 << 16
# Small frames go at once, and a pulled cable is noticed. Not every system has all of these.
_TCP_OPTIONS = {"TCP_NODELAY": 1, "TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


class Connection:
    _socket: socket.socket

    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None, stall_s: float | None) -> None:
        self._stall_s = stall_s
        self._peer = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self._received = bytearray()
        self._has_answered = False
        try:
            self._socket = socket.create_connection((host, port), stall_s or _CONNECT_PATIENCE_S)
        except OSError as error:
            raise ConnectionLost(f"cannot connect to {self._peer}: {error}. Is `mife serve` running there?") from None
        try:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _TCP_OPTIONS.items():
                if hasattr(socket, name):
                    self._socket.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
            if tls:
                self._socket = tls.wrap_socket(self._socket, server_hostname=host)
        except OSError as error:
            raise self._explained(error) from error

    def __del__(self) -> None:
        """Leaving a loop over a subscription is a proper way to end it, and deserves no ResourceWarning."""
        if hasattr(self, "_socket"):
            self._socket.close()

    def send(self, frame: bytes) -> None:
        """Waits for as long as the daemon holds this sender back, unless there is another daemon to try."""
        try:
            self._socket.settimeout(self._stall_s)
            self._socket.sendall(frame)
        except OSError as error:
            raise self._explained(error) from error

    def receive(self, patience_s: float | None) -> bytes | None:
        """The next message, or None if nothing came for that long."""
        while (body := take_frame(self._received)) is None:
            try:
                self._socket.settimeout(patience_s)
                more = self._socket.recv(_READ_BYTES)
            except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                return None
            except OSError as error:
                if isinstance(error, TimeoutError) and error.errno is None:  # With a number, TCP itself gave up.
                    return None
                raise self._explained(error) from error
            if not more:
                hint = "" if self._has_answered else " without an answer. Is it the right port, and does it need TLS?"
                raise ConnectionLost(f"the daemon at {self._peer} closed the connection{hint}")
            self._received += more
        self._has_answered = True
        return body

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is reading.
        self._socket.close()

    def _explained(self, error: OSError) -> Error:
        # TLS 1.3 tells of a rejected client certificate only after the handshake, in place of the first answer.
        if isinstance(error, ssl.SSLError) and not self._has_answered and not _is_hang_up(error):
            return TlsFailed(f"TLS with {self._peer} failed: {error}")
        return ConnectionLost(f"lost the daemon at {self._peer}: {error}")


def _is_hang_up(error: ssl.SSLError) -> bool:
    return (isinstance(error, (ssl.SSLEOFError, ssl.SSLZeroReturnError, ssl.SSLSyscallError))
            or getattr(error, "reason", None) == "UNEXPECTED_EOF_WHILE_READING")
