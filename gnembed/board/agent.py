"""What the host asks of the agent."""

import struct
from collections.abc import Callable

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from gnembed.arrays import Ints
from gnembed.board import link
from gnembed.board.frames import HELLO, RUN
from gnembed.chips.replies import Replies
from gnembed.emit.agent import NO_SELF_TEST, PROTOCOL, Wire
from gnembed.errors import CheckError
from gnembed.model.schema import Model
from gnembed.model.store import fingerprint

BOOT_SECONDS = 2.0
"""Opening the port resets an Arduino, and a byte that reaches its bootloader can keep it there."""
_IDENTITY = struct.Struct("<BIIB")
_REFLASH = "Export the model again, then build and flash its agent."


class Agent:
    """The agent of `model`, at the far end of `line`. Whatever goes wrong with it raises CheckError."""

    def __init__(self, model: Model, line: link.Link, port: str) -> None:
        self._model, self._wire, self._line, self._port = model, Wire.of(model), line, port

    def greet(self) -> bool | None:
        """Waits for the board, and refuses another model's. Says whether its self-test, if any, passed."""
        self._line.listen(BOOT_SECONDS)
        try:
            identity = self._line.ask(HELLO, b"", _IDENTITY.size)
        except link.NoAnswerError as silence:
            cause = f"sends {silence.heard!r}, which is no agent's answer" if silence.heard else "is silent"
            raise CheckError(
                f"the board on {self._port} {cause}.\n"
                f"Check that it runs {self._model.name}_agent on this port, at the rate of --baud."
            ) from None
        if len(identity) != _IDENTITY.size or identity[0] != PROTOCOL:
            raise CheckError(f"the agent on {self._port} is from another version of gnembed. {_REFLASH}")
        _, program, layout, flags = _IDENTITY.unpack(identity)
        found, wanted = f"{program:08x}", fingerprint(self._model)
        if found != wanted:
            raise self._stale(f"its fingerprint is {found}, and the model's is {wanted}")
        if layout != self._wire.layout:
            raise self._stale("its fields have other names, types or scales than the model's")
        return None if flags == NO_SELF_TEST else flags == 0

    def run(self, inputs: Ints, on_progress: Callable[[int], None]) -> Replies:
        """Rows x (input words, state) to rows x (outputs, status, state)."""
        wire, replies = self._wire, []
        vectors = unstructured_to_structured(inputs, wire.vector)
        for done in range(0, len(vectors), wire.batch):
            on_progress(done)
            batch = vectors[done : done + wire.batch]
            size = len(batch) * wire.result.itemsize
            try:
                replies.append(self._line.ask(RUN, batch.tobytes(), size))
            except link.NoAnswerError:
                raise CheckError(
                    f"the board on {self._port} stopped answering after {done:,} inputs.\n"
                    "Check its cable and power. If it always stops there, it may be short of stack."
                ) from None
            if len(replies[-1]) != size:
                raise self._stale("its replies have the wrong length")
        results = np.frombuffer(b"".join(replies), wire.result)
        return Replies(structured_to_unstructured(results, np.dtype(np.int32)))

    def _stale(self, cause: str) -> CheckError:
        return CheckError(f"the firmware on {self._port} is stale: {cause}.\n{_REFLASH}")
