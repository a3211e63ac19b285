"""Finds the steps that are cheaper printed together. The bits stay the same, and so do the steps' numbers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gnembed.emit.limits import can_hold
from gnembed.emit.products import can_add_product
from gnembed.emit.table_reads import table_type
from gnembed.fixed import ops
from gnembed.fixed.program import Program
from gnembed.fixed.ranges import Range, size_of


def with_offsets_in_tables(program: Program, ranges: Sequence[Range]) -> Program:
    """A number that is added to what a table gives is added to its entries instead."""
    steps, users = list(program.steps), _users(program)
    readers = Counter(op.table for op in steps if isinstance(op, ops.TableOp))
    for step, op in enumerate(steps):
        if not isinstance(op, ops.Add | ops.Subtract) or (offset := _number(steps[op.args[1]])) is None:
            continue
        source, offset = steps[op.args[0]], offset if isinstance(op, ops.Add) else -offset
        if not isinstance(source, ops.Interpolate) or readers[source.table] > 1:
            continue
        moved = replace(source, table=tuple(it + offset for it in source.table), name=op.name, note=op.note)
        is_alone = users[op.args[0]] == [step] and ranges[step].lanes == ranges[op.args[0]].lanes
        if is_alone and size_of(table_type(moved)) <= size_of(table_type(source)):
            steps[step], steps[op.args[0]] = moved, ops.Constant(values=(0,))
    return replace(program, steps=steps)


@dataclass(frozen=True)
class AddedProducts:
    """The first of the steps `args`, plus each other `* weight >> shift`."""

    shift: int
    args: tuple[int, ...]
    weights: tuple[int, ...]


@dataclass(frozen=True)
class Flag:
    """A range test that sets a bit of the step `flags`, perhaps as a part of the step `window`."""

    flags: int
    bit: int
    window: int | None


class Merges:
    """By step, what it is printed as. `absorbed` steps need no statement of their own."""

    def __init__(self, program: Program, ranges: Sequence[Range]) -> None:
        self._steps, self._ranges, self._users = program.steps, ranges, _users(program)
        self.products: dict[int, AddedProducts] = {}
        self.flags: dict[int, Flag] = {}
        self.leaders: dict[int, int] = {}
        """The greater of two values, by the choice that follows which it is."""
        self.absorbed: set[int] = set()
        for step in reversed(range(len(self._steps))):
            if ranges[step].lanes == 1 and step not in self.absorbed and step not in self.flags:
                self._merge_product(step)
                self._merge_flags(step)
                self._merge_leader(step)
        for step in list(self.products):
            self._pair_products(step)
        self.narrowed = {step: it for step in range(len(self._steps)) if (it := self._spread_under(step))}
        """A spread, by the shift that drops its low byte."""
        self.absorbed.update(self.narrowed.values())

    def _merge_product(self, step: int) -> None:
        op = self._steps[step]
        if not isinstance(op, ops.Add | ops.Subtract) or size_of(self._ranges[step].ctype) != 2:
            return
        for total, term in (op.args, op.args[::-1])[: 1 + isinstance(op, ops.Add)]:
            product = self._steps[term]
            if not isinstance(product, ops.Multiply) or self._users[term] != [step]:
                continue
            operand, weight = product.args[0], _number(self._steps[product.args[1]])
            if weight is None or (isinstance(op, ops.Subtract) and product.shift):
                continue
            weight = weight if isinstance(op, ops.Add) else -weight
            if can_add_product(product.shift, self._ranges[operand], weight):
                self.products[step] = AddedProducts(product.shift, (total, operand), (weight,))
                self.absorbed.add(term)
                return

    def _pair_products(self, step: int) -> None:
        """An AVR clears a register after its multiplies, and two products of bytes can share that."""
        last = self.products[step]
        first = self.products.get(last.args[0])
        is_free = step not in self.absorbed and self._users[last.args[0]] == [step]
        if is_free and first and first.shift == last.shift == 0:
            self.products[step] = AddedProducts(0, first.args + last.args[1:], first.weights + last.weights)
            self.absorbed.add(last.args[0])

    def _spread_under(self, step: int) -> int | None:
        op = self._steps[step]
        if not (isinstance(op, ops.Shift) and op.bits == 8 and self._ranges[step].lanes == 1):
            return None
        source = self._steps[op.args[0]]
        is_spread = isinstance(source, ops.Spread) and source.bits == 16
        return op.args[0] if is_spread and self._users[op.args[0]] == [step] else None

    def _merge_leader(self, step: int) -> None:
        op = self._steps[step]
        if not isinstance(op, ops.Select) or self._users[op.args[0]] != [step]:
            return
        if isinstance(test := self._steps[op.args[0]], ops.Less):
            for user in self._users[test.args[0]]:
                best = self._steps[user]
                if user >= 0 and isinstance(best, ops.Maximum) and {*best.args} == {*test.args}:
                    self.leaders[step] = user
                    self.absorbed.add(op.args[0])

    def _merge_flags(self, step: int) -> None:
        """One variable serves a whole tree of range tests."""
        tree = self._flag_tree(step)
        for member, bit in tree.items():
            test = self._steps[member]
            if isinstance(test, ops.Outside):
                self.flags[member] = Flag(step, bit, self._claim_window(test))
            else:
                self.absorbed.add(member)

    def _flag_tree(self, step: int, bit: int = 1) -> dict[int, int]:
        """Its steps, each with the bit that it sets. Empty unless it is made of range tests alone."""
        op = self._steps[step]
        if isinstance(op, ops.Outside):
            return {step: bit}
        branches = op.args if isinstance(op, ops.Either) and bit == 1 else ()
        if isinstance(op, ops.Select) and isinstance(self._steps[op.args[0]], ops.Outside) and bit == 1:
            chosen, other = (_number(self._steps[arg]) for arg in op.args[1:])
            branches, bit = (op.args[:1], chosen) if chosen and 0 < chosen < 256 and other == 0 else ((), 1)
        trees = [self._flag_tree(it, bit) if self._users[it] == [step] else {} for it in branches]
        return {step: bit} | {it: tree[it] for tree in trees for it in tree} if trees and all(trees) else {}

    def _claim_window(self, test: ops.Outside) -> int | None:
        for step in self._users[test.args[0]]:
            op = self._steps[step]
            if step < 0 or not isinstance(op, ops.Window) or step in self.absorbed:
                continue
            if op.low <= test.low and test.high <= op.high and can_hold(op, self._ranges[op.args[0]]):
                self.absorbed.add(step)
                return step
        return None


def _users(program: Program) -> dict[int, list[int]]:
    """The caller, who reads the results, is user -1."""
    users = defaultdict(list)
    for step, args in [*enumerate(op.args for op in program.steps), (-1, program.results)]:
        for arg in args:
            users[arg].append(step)
    return users


def _number(op: ops.Op) -> int | None:
    return op.values[0] if isinstance(op, ops.Constant) and len(op.values) == 1 else None
