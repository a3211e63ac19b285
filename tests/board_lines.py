"""A serial cable that misbehaves on purpose, between a pseudo-terminal and booted firmware.

Faults are placed by counting bytes and bursts, never by the clock.
"""

import os
import random
import select
import threading
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

ARDUINO_BUFFER = 63
CHATTER = b"\x00\xff\xc0ets Jan  8 2013,rst cause:2\r\n\xc2\xc1ready\r\n\xc2"


class Cable:
    """A burst is what the host has written when the cable looks. Subclasses add the faults."""

    def __init__(self):
        self.bursts = self.boots = 0
        self._power = ExitStack()

    def to_board(self, burst):
        return burst

    def to_host(self, data):
        return data

    def reset_board(self):
        self._power.close()
        self.boots += 1
        self._board = self._power.enter_context(self._firmware.booted())

    def tell_host(self, data):
        os.write(self._host, data)

    def unplug(self):
        self._is_done.set()

    @contextmanager
    def plugged_into(self, firmware):
        """The path of the port."""
        self._firmware, self._is_done = firmware, threading.Event()
        self._host, port = os.openpty()
        tty.setraw(port)
        path = os.ttyname(port)
        with closing(os.fdopen(port, "rb")), ThreadPoolExecutor(1) as thread:
            carrying = thread.submit(self._carry)
            try:
                yield path
            finally:
                self.unplug()
                carrying.result()

    def _carry(self):
        with self._power, closing(os.fdopen(self._host, "rb")):
            self.reset_board()
            while not self._is_done.is_set():
                ready = select.select([self._host, self._board], [], [], 0.02)[0]
                if self._board in ready:
                    self.tell_host(self.to_host(os.read(self._board, 4096)))
                if self._host in ready:
                    self.bursts += 1
                    burst = self.to_board(os.read(self._host, 4096))
                    os.write(self._board, burst)


class Noise:
    """Loses, changes, repeats and inserts a byte in turn, about every `spacing` bytes."""

    def __init__(self, spacing, seed):
        self.faults = 0
        self._spacing, self._random, self._clean = spacing, random.Random(seed), spacing // 10

    def __call__(self, data):
        return b"".join(map(self._passed, data))

    def _passed(self, byte):
        self._clean -= 1
        if self._clean > 0:
            return bytes([byte])
        self.faults, self._clean = self.faults + 1, self._random.randrange(2 * self._spacing)
        changed, stray = byte ^ 1 << self._random.randrange(8), self._random.choice(b"\x00\xc0\xc1\xc2")
        return bytes([[], [changed], [byte, byte], [stray, byte]][self.faults % 4])


class RoughCable(Cable):
    """All at once: a bootloader that eats the first request, chatter, a small buffer, noise and a reset."""

    def __init__(self, spacing=1500, reset_at=20):
        super().__init__()
        self.outward, self.inward = Noise(spacing, 1), Noise(spacing, 2)
        self._reset_at = reset_at

    def to_board(self, burst):
        if self.bursts == self._reset_at:
            self.reset_board()
        if self.bursts in (1, self._reset_at):
            self.tell_host(CHATTER)
            return burst[len(burst) // 2 :]
        return self.outward(burst[:ARDUINO_BUFFER])

    def to_host(self, data):
        return self.inward(data)
