"""What a page is made of, as data: sections of charts and tables. Their text is plain, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gnembed.arrays import Floats, Ints

DATA, MODEL, ALERT, FAINT, INK = "#4f81b5", "#d9730d", "#c2332b", "#aeb7c2", "#1d2733"
_PALETTE = "#3b78b5 #e08214 #2f9469 #b8478f #7a62c4 #a6761d #28a5b8 #c2332b #8a9a1c #66707d"
COLOURS = len(_PALETTE.split())
_LONGEST_NAME = 40

Shape = Literal["half", "wide", "strip"]


def colour_of(number: int) -> str:
    """For a class or a sensor. After ten, the colours come round again."""
    return _PALETTE.split()[number % COLOURS]


def short(name: str) -> str:
    """Long names often differ only at the end, so the middle goes."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 13]}…{name[-12:]}"


@dataclass(frozen=True)
class Mark:
    """`bars` has an edge more than it has heights. `level` takes only `y`, and `upright` only `x`."""

    kind: Literal["dots", "spots", "ring", "line", "trace", "bars", "level", "upright"]
    x: Floats | Sequence[float] = ()
    y: Floats | Sequence[float] = ()
    colour: str = DATA
    label: str = ""


@dataclass(frozen=True)
class Regions:
    """`cells` indexes `colours`, in rows from the bottom. `extent` is left, right, bottom, top."""

    cells: Ints
    colours: list[str]
    extent: tuple[float, float, float, float]


@dataclass(frozen=True)
class Chart:
    """`y_names` label the heights 0, 1 and so on, from the top."""

    title: str
    x_label: str
    y_label: str
    marks: list[Mark]
    caption: str = ""
    log_x: bool = False
    log_y: bool = False
    y_limits: tuple[float, float] | None = None
    y_names: list[str] = field(default_factory=list)
    regions: Regions | None = None
    shape: Shape = "half"


@dataclass(frozen=True)
class Cell:
    """`shade` is from 0 to 1."""

    text: str
    style: Literal["", "options", "chosen", "right", "wrong"] = ""
    shade: float = 0.0


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    title: str
    head: list[str]
    rows: list[list[Cell | str]]
    caption: str = ""
    style: Literal["", "matrix"] = ""


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    blocks: Sequence[Chart | Table]
