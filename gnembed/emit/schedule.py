"""Orders a program's steps into plain statements and loops over lanes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gnembed.fixed import node_ops, ops
from gnembed.fixed.program import Program
from gnembed.fixed.ranges import Range

_OUTCOMES = ops.Reduce, ops.Lane, node_ops.Median


@dataclass(frozen=True)
class Block:
    """Steps that run once, or once for each of several lanes."""

    lanes: int
    steps: list[int]


def schedule(program: Program, ranges: Sequence[Range]) -> list[Block]:
    """A step runs just before its first use, so that few values wait in registers.

    Flags are the exception: each is a byte, and frees what it was made from.
    """
    steps, loops = program.steps, _loops(program, ranges)
    flag_users = defaultdict(list)
    for number, op in enumerate(steps):
        is_bit = isinstance(op, ops.Select) and isinstance(steps[op.args[0]], ops.Outside)
        if (is_bit or isinstance(op, ops.Outside | ops.Either)) and number not in loops:
            for arg in op.args:
                flag_users[arg].append(number)
    done = {number for number, op in enumerate(steps) if isinstance(op, ops.Constant)}
    blocks: list[Block] = []
    wanted = [*program.results, *program.stores][::-1]
    while wanted:
        unit = loops.get(wanted[-1]) or Block(1, [wanted[-1]])
        needs = [arg for step in unit.steps for arg in steps[step].args if arg not in done]
        if needs := [arg for arg in needs if loops.get(arg) is not unit]:
            wanted += needs[::-1]
        elif (step := wanted.pop()) not in done:
            done.update(unit.steps)
            if unit.lanes == 1 and blocks and blocks[-1].lanes == 1:
                blocks[-1].steps.append(step)
            else:
                blocks.append(unit)
            wanted += [user for user in flag_users[step] if done.issuperset(steps[user].args)]
    return blocks


def _loops(program: Program, ranges: Sequence[Range]) -> dict[int, Block]:
    """The loop of each step that has one. What needs a loop's outcome waits for a later loop.

    A node's steps keep their order, so that few arrays pass between its loops.
    """
    stages: list[int] = []
    blocks: dict[tuple[int, int], Block] = {}
    for number, op in enumerate(program.steps):
        after = (stages[arg] + isinstance(program.steps[arg], _OUTCOMES) for arg in op.args)
        stages.append(max(after, default=0))
        lanes = max(ranges[step].lanes for step in (number, *op.args))
        if lanes > 1 and not isinstance(op, ops.Constant | ops.Gather | ops.Lane | node_ops.Median):
            if program.stores:
                stages[-1] = max([stages[-1], *(stage for stage, _ in blocks)])
            blocks.setdefault((stages[-1], lanes), Block(lanes, [])).steps.append(number)
    return {step: block for block in blocks.values() for step in block.steps}
