"""The self-test and the per-unit trim that NAME.c carries."""

from dataclasses import dataclass

from gnembed.model.schema import Model


@dataclass(frozen=True)
class Production:
    model: Model

    @property
    def calls(self) -> str:
        """Text that calls each primitive that these functions need."""
        return ""
