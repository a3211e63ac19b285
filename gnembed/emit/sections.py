"""The pieces of a printed C function, as the templates lay them out."""

from dataclasses import dataclass, field

from gnembed.fixed.ranges import CType, narrowest


@dataclass(frozen=True)
class Statement:
    code: str
    comment: str
    step: int


@dataclass(frozen=True)
class Array:
    name: str
    ctype: CType
    entries: list[str]
    meaning: str


@dataclass
class Section:
    """A block as C. A loop reads its constants, `weights`, from an array of structures named `table`,
    through which the variable named `cursor` moves.

    A node's loop keeps the lane's bit of a mask in a variable named `bit`.
    """

    lanes: int
    table: str = ""
    cursor: str = ""
    bit: str = ""
    weights: dict[int, Array] = field(default_factory=dict)
    before: list[Statement] = field(default_factory=list)
    body: list[Statement] = field(default_factory=list)

    @property
    def counter_type(self) -> CType:
        return narrowest(0, self.lanes)

    @property
    def bit_type(self) -> CType:
        return narrowest(0, 1 << self.lanes - 1)

    @property
    def members(self) -> list[Array]:
        """In the order in which the loop reads them."""
        return list(self.weights.values())

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(it.entries for it in self.members), strict=True))
