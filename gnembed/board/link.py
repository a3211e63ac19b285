"""Gets each request answered over a line that may lose, change or repeat bytes."""

from collections.abc import Iterator
from time import monotonic

import serial

from gnembed.board.frames import PAUSE, Decoder, Frame

BURST_BYTES = 63
"""An Arduino's ring buffer of 64 holds this many."""
PATIENCE_SECONDS = 10.0
_LEAST_SLACK, _FIRST_SLACK, _MOST_SLACK = 0.05, 0.25, 1.5
_FRAMING_BYTES = 8
_BITS_A_BYTE = 10
_KEPT_BYTES = 40


class NoAnswerError(Exception):
    """`heard` is the last of what arrived in its place."""

    def __init__(self, heard: bytes) -> None:
        self.heard = heard


def line_seconds(payload_bytes: int, baud: int) -> float:
    """How long one frame takes to cross the line."""
    return (payload_bytes + _FRAMING_BYTES) * _BITS_A_BYTE / baud


class Link:
    """Has one request under way at a time. A port that fails raises OSError."""

    def __init__(self, port: serial.Serial) -> None:
        self.resent = 0
        self._port, self._decoder = port, Decoder()
        self._sequence, self._heard = 0, b""
        # How long to wait for an answer, beyond its time on the line. It follows the board's pace.
        self._slack = _FIRST_SLACK

    def listen(self, seconds: float) -> None:
        """Sends nothing, and drops what arrives."""
        for _ in self._arrivals(monotonic() + seconds):
            pass

    def ask(self, kind: int, payload: bytes, reply_bytes: int) -> bytes:
        """The reply's payload. Each attempt has a number of its own, and a late answer to any will do."""
        on_line = sum(line_seconds(size, self._port.baudrate) for size in (len(payload), reply_bytes))
        give_up, sent = monotonic() + PATIENCE_SECONDS + on_line, dict[int, float]()
        while monotonic() < give_up:
            self.resent += bool(sent)
            wait = on_line + min(self._slack * min(len(sent) + 1, 4), _MOST_SLACK)
            self._sequence = (self._sequence + 1) % 256
            for frame in self._attempt(Frame(kind, self._sequence, payload), wait, give_up, sent):
                if frame.answers(kind) and frame.sequence in sent:
                    taken = monotonic() - sent[frame.sequence] - on_line
                    self._slack = max(_LEAST_SLACK, 3 * taken, 0.7 * self._slack)
                    return frame.payload
        raise NoAnswerError(self._heard)

    def _attempt(
        self, request: Frame, wait: float, give_up: float, sent: dict[int, float]
    ) -> Iterator[Frame]:
        """Sends the request in bursts that fit the board's buffer, and yields the frames that arrive."""
        rest = request.encoded()
        while len(rest) > BURST_BYTES:
            self._port.write(rest[: BURST_BYTES - 1] + PAUSE)
            rest = rest[BURST_BYTES - 1 :]
            # If the echo is lost, the wait has emptied the buffer all the same.
            for data in self._arrivals(min(monotonic() + wait, give_up)):
                yield from self._decoder.feed(data)
                if PAUSE in data:
                    break
        self._port.write(rest)
        sent[request.sequence] = monotonic()
        for data in self._arrivals(min(monotonic() + wait, give_up)):
            yield from self._decoder.feed(data)

    def _arrivals(self, until: float) -> Iterator[bytes]:
        while monotonic() < until:
            data = self._port.read(max(self._port.in_waiting, 1))
            self._heard = (self._heard + data)[-_KEPT_BYTES:]
            yield data
