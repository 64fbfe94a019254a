"""Each message travels as a varint byte count followed by its bytes."""

from typing import Any

from ._errors import ProtocolError
from ._schema import DecodeError

_MAX_FRAME_BYTES = 16 << 20
_MAX_COUNT_BYTES = 4


def frame_of(message: Any) -> bytes:
    body: bytes = message.SerializeToString()
    count, size = bytearray(), len(body)
    while size > 127:
        count.append(size & 127 | 128)
        size >>= 7
    return bytes([*count, size]) + body


def take_frame(received: bytearray) -> bytes | None:
    """Removes the first frame and returns its body, if all of it has come."""
    size = 0
    for place, byte in enumerate(received):
        size |= (byte & 127) << 7 * place
        if size > _MAX_FRAME_BYTES or place == _MAX_COUNT_BYTES:
            raise ProtocolError("the answer has a frame of over 16 MiB. Is that a mife daemon?")
        if byte < 128:
            end = place + 1 + size
            if len(received) < end:
                return None
            body = bytes(received[place + 1:end])
            del received[:end]
            return body
    return None


def parse(message_class: Any, body: bytes) -> Any:
    try:
        return message_class.FromString(body)
    except DecodeError:
        raise ProtocolError("the answer is not a message of mife's. Is that the right port?") from None
