"""Orders a program's steps into plain statements and loops over lanes."""

from collections.abc import Sequence
from dataclasses import dataclass

from gnembed.fixed import ops
from gnembed.fixed.program import Program
from gnembed.fixed.ranges import Range


@dataclass(frozen=True)
class Block:
    """Steps that run once, or once for each of several lanes."""

    lanes: int
    steps: list[int]


def schedule(program: Program, ranges: Sequence[Range]) -> list[Block]:
    """A step runs as early as it can. What follows from a reduction waits for that loop to end."""
    stages: list[int] = []
    blocks: dict[tuple[int, int], list[int]] = {}
    for number, op in enumerate(program.steps):
        stage = max((stages[arg] + isinstance(program.steps[arg], ops.Reduce) for arg in op.args), default=0)
        stages.append(stage)
        if not isinstance(op, ops.Constant):
            lanes = max(ranges[step].lanes for step in (number, *op.args))
            blocks.setdefault((stage, lanes), []).append(number)
    return [Block(lanes, steps) for (_, lanes), steps in sorted(blocks.items())]
