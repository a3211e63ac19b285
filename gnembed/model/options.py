"""What a user can ask of a job. The command line and the model file share it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from gnembed.errors import InputError
from gnembed.model.names import check_field_name

Form = Literal["neuron", "table"]
Positive = Annotated[float, Meta(gt=0, lt=1e100)]
Count = Annotated[int, Meta(gt=0)]


class Options(Struct, frozen=True, kw_only=True):
    """`ranges`, `scales` and `fields` are by column."""

    seed: Annotated[int, Meta(ge=0)] = 0
    outputs: list[str] | None = None
    max_error: Positive | None = None
    max_flash: Count | None = None
    max_cycles: Count | None = None
    chip: str = "atmega328p"
    ranges: dict[str, tuple[float, float]] = {}
    scales: dict[str, Positive] = {}
    fields: dict[str, str] = {}
    neuron: Literal["bank", "paper"] = "bank"
    form: Literal["auto"] | Form = "auto"
    false_alarm: float = 0.001
    tail: Literal["low", "high", "both"] = "both"
    method: Literal["bank", "distance", "kernel"] = "bank"
    kernel: Literal["gaussian", "polynomial"] = "gaussian"
    priors: Literal["data", "equal"] | dict[str, float] | None = None
    tracker: Literal["auto", "on", "off"] = "auto"

    def __post_init__(self) -> None:
        for column, (low, high) in self.ranges.items():
            if not -1e60 < low < high < 1e60:
                raise InputError(
                    f"the range of {column!r} is {low:g} to {high:g}. Give LOW, then a greater HIGH."
                )
        for name in self.fields.values():
            check_field_name(name)

    @property
    def has_budget(self) -> bool:
        return (self.max_error, self.max_flash, self.max_cycles) != (None, None, None)
