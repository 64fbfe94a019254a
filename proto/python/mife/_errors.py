"""What the package raises, besides ValueError and TypeError for bad arguments."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._batch import Position


class Error(Exception):
    """The base of the others."""


class ConnectionLost(Error, ConnectionError):
    """The daemon cannot be reached, or went away. Trying again may help."""


class Refused(Error):
    """The daemon answered with an error, or is not listening for this on that port. Trying again will not help."""


class TlsFailed(Error):
    """A certificate was not accepted, or the other side does not speak TLS."""


class ProtocolError(Error):
    """What came is not mife's protocol."""


class BadModelFile(Error, ValueError):
    """The file is damaged, is not a model, or is of a newer format."""


class EpochChanged(Error):
    """The next vectors are not comparable with those of `expected`. Subscribe at `position` to read them."""

    def __init__(self, expected: int, position: "Position") -> None:
        super().__init__(expected, position)
        self.expected, self.position = expected, position

    def __str__(self) -> str:
        return (f"row {self.position.row} is of epoch {self.position.epoch}, and its vectors are not comparable "
                f"with those of epoch {self.expected}")
