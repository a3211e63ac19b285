"""The host's side of the framing in hil/agent_frames.c."""

import re
import zlib
from dataclasses import dataclass

END, PAUSE, ESCAPE = b"\xc0", b"\xc1", b"\xc2"
HELLO, RUN = b"HR"
_ESCAPED_BIT = _REPLY_BIT = 0x20
_SPECIAL = re.compile(b"[\xc0-\xc2\n\r\x11\x13]")
_ESCAPED = re.compile(ESCAPE + b"(.)", re.DOTALL)
# Far more than any reply, so that endless chatter takes no memory.
_MOST_PENDING = 1 << 16


@dataclass(frozen=True)
class Frame:
    kind: int
    sequence: int
    payload: bytes

    def encoded(self) -> bytes:
        body = bytes([self.kind, self.sequence]) + self.payload
        body += zlib.crc32(body).to_bytes(4, "little")
        return END + _SPECIAL.sub(lambda match: ESCAPE + _flipped(match[0]), body) + END

    def answers(self, kind: int) -> bool:
        return self.kind == kind | _REPLY_BIT


class Decoder:
    """Finds the sound frames among bytes that arrive in any portions."""

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> list[Frame]:
        *ended, rest = (self._pending + data.replace(PAUSE, b"")).split(END)
        self._pending = rest[-_MOST_PENDING:]
        bodies = (_ESCAPED.sub(lambda match: _flipped(match[1]), text) for text in ended)
        return [Frame(body[0], body[1], body[2:-4]) for body in bodies if _is_sound(body)]


def _flipped(byte: bytes) -> bytes:
    return bytes([byte[0] ^ _ESCAPED_BIT])


def _is_sound(body: bytes) -> bool:
    return len(body) >= 6 and zlib.crc32(body[:-4]) == int.from_bytes(body[-4:], "little")
