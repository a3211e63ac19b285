"""A program as the statements and constants of one C function."""

from collections.abc import Sequence
from typing import cast

from gnembed.emit import limits
from gnembed.emit.expressions import expression, median_type
from gnembed.emit.merging import Merges, with_offsets_in_tables
from gnembed.emit.operands import SHORT_NAMES, Operand, compared, literal
from gnembed.emit.products import added_products
from gnembed.emit.schedule import schedule
from gnembed.emit.sections import Array, Section, Statement
from gnembed.emit.table_reads import table_read, table_type, with_proof_hint
from gnembed.fixed import node_ops, ops
from gnembed.fixed.program import Program, analyse
from gnembed.fixed.ranges import LIMITS, CType, Range
from gnembed.model.names import RESERVED, Scope, is_reserved

# An AVR reaches only 63 bytes of its frame cheaply. A larger node keeps its arrays in a frame of their own.
_MOST_LANES_IN_FRAME = 6


def _operands_read(op: ops.Op) -> tuple[int, ...]:
    """A store's first operand only says where to write."""
    return op.args[1:] if isinstance(op, node_ops.Store) else op.args


class Function:
    """`inputs` are the names of the input fields; `prefix` leads every name at file scope.

    `scratch` declares the arrays that the function is to be handed, as members of `work`.
    """

    def __init__(self, program: Program, prefix: str, inputs: Sequence[str]) -> None:
        self.ranges = analyse(program)
        program = with_offsets_in_tables(program, self.ranges)
        self._steps, self._prefix, self._inputs = program.steps, prefix, inputs
        self._merges = Merges(program, self.ranges)
        taken = {"in", "out", "lane", "weights", *RESERVED}
        taken |= {f"{prefix}_{suffix}" for suffix in ("run", "input", "output", "status")}
        self._is_node = bool(program.stores)
        self.scratch: list[str] = []
        self._has_scratch = any(member.lanes > _MOST_LANES_IN_FRAME for member in program.state)
        if self._is_node:
            taken |= {
                "state",
                "work",
                f"{prefix}_work",
                f"{prefix}_step",
                f"{prefix}_state",
                f"{prefix}_fault",
            }
        self._scope = Scope(taken)
        # The inputs and results have first choice of names.
        named = [step for step, op in enumerate(self._steps) if isinstance(op, ops.Input)]
        self._names = {
            step: self._claim(self._steps[step].name) for step in dict.fromkeys(named + program.results)
        }
        self._flags_declared: set[int] = set()
        self._printed = self._merges.absorbed.copy()
        self._tables: dict[tuple[CType, tuple[int, ...]], Array] = {}
        blocks = schedule(program, self.ranges)
        homes = {step: block for block in blocks for step in block.steps}
        self._read = {*program.results, *(arg for op in self._steps for arg in _operands_read(op))}
        self._arrays = {
            arg
            for step, block in homes.items()
            for arg in _operands_read(self._steps[step])
            if self.ranges[arg].lanes > 1 and (homes.get(arg, block) is not block or block.lanes == 1)
        }
        # Testing a lane's bit again is cheaper than keeping the outcome.
        self._bit_tests = {step for step in homes if self._is_bit_test(step)} - {
            arg for step, block in homes.items() if block.lanes == 1 for arg in self._steps[step].args
        }
        self.sections = [Section(block.lanes) for block in blocks]
        for block, section in zip(blocks, self.sections, strict=True):
            for step in block.steps:
                self._print(step, section)
        self.results = [self._operand(step, Section(1)) for step in program.results]

    @property
    def tables(self) -> list[Array]:
        return list(self._tables.values())

    @property
    def reads_input(self) -> bool:
        return any(isinstance(op, ops.Input) for op in self._steps)

    def _claim(self, wanted: str) -> str:
        is_safe = not is_reserved(wanted) and not wanted.lower().startswith("gn_")
        return self._scope.claim(wanted if is_safe else f"the_{wanted}")

    def _is_lane_bit(self, step: int) -> bool:
        op, lanes = self._steps[step], self.ranges[step].lanes
        is_constant = self._is_node and lanes > 1 and isinstance(op, ops.Constant)
        return is_constant and self.ranges[step].lows[:, 0].tolist() == [1 << lane for lane in range(lanes)]

    def _is_bit_test(self, step: int) -> bool:
        op = self._steps[step]
        return (
            isinstance(op, node_ops.Both)
            and self.ranges[op.args[0]].lanes == 1
            and self._is_lane_bit(op.args[1])
        )

    def _operand(self, step: int, section: Section) -> Operand:
        op, found = self._steps[step], self.ranges[step]
        if step in self._bit_tests:
            return Operand(
                f"({expression(op, [self._operand(arg, section) for arg in op.args], found)})", found
            )
        if not isinstance(op, ops.Constant):
            text = self._names[step] + "[lane]" * (step in self._arrays)
            # A total's variable is wide enough for its partial results too.
            is_wider = isinstance(op, ops.Reduce) and op.running(self.ranges[op.args[0]]).ctype != found.ctype
            return Operand(f"(({found.ctype}){text})" if is_wider else text, found)
        if found.low == found.high:
            return Operand.literal(found.low)
        if self._is_lane_bit(step):
            section.bit = section.bit or self._claim("lane_bit")
            return Operand(section.bit, found)
        section.table = section.table or self._claim(f"{self._prefix}_weights")
        section.cursor = section.cursor or self._claim("cursor")
        if step not in section.weights:
            name = self._claim(op.name)
            section.weights[step] = Array(name, found.ctype, list(map(literal, op.values)), op.note)
            call = f"gn_next_{SHORT_NAMES[found.ctype]}(&weights->{name}, &{section.cursor})"
            section.body.append(Statement(f"const {found.ctype} {name} = {call};", "", step))
        return Operand(section.weights[step].name, found)

    def _table(self, op: ops.TableOp) -> str:
        key = table_type(op), op.table
        if key not in self._tables:
            is_spread = isinstance(op, ops.Spread)
            name = self._claim(f"{self._prefix}_{op.name}_{'starts' if is_spread else 'table'}")
            meaning = "The first cell of each region" if is_spread else f"{op.name}, cell by cell. {op.note}"
            self._tables[key] = Array(name, key[0], list(map(literal, op.table)), meaning.strip())
        return self._tables[key].name

    def _print(self, step: int, section: Section) -> None:
        op, found = self._steps[step], self.ranges[step]
        if isinstance(op, node_ops.Store):
            value = self._operand(op.args[1], section).converted(found.ctype)
            section.body.append(Statement(f"{self._member(op.args[0])} = {value};", "", step))
            return
        if step in self._merges.flags:
            self._print_flag(step, section)
            return
        if step not in self._read or step in self._bit_tests or step in self._printed:
            return
        self._printed.add(step)
        if step in self._merges.leaders:
            self._print_leader(step, section)
            return
        is_median, merged = isinstance(op, node_ops.Median), self._merges.products.get(step)
        if step in self._merges.narrowed:
            op = self._steps[self._merges.narrowed[step]]
        args = merged.args if merged else op.args[is_median:]
        operands = [self._operand(arg, section) for arg in args]
        name, comment = self._name(step), self._comment(step)

        def add(code: str, comment: str = "", to: list[Statement] = section.body) -> None:
            to.append(Statement(code, comment, step))

        def declare(
            ctype: CType, array: str, count: int, comment: str = "", to: list[Statement] = section.body
        ) -> str:
            if not self._has_scratch:
                add(f"{ctype} {array}[{count}];", comment, to)
                return array
            self.scratch.append(f"{ctype} {array}[{count}];")
            return f"work->{array}"

        if isinstance(op, ops.Reduce):
            running = op.running(operands[0].range)
            start = literal({"sum": 0, "min": running.high, "max": running.low}[op.how])
            add(
                f"{running.ctype} {name} = {start};",
                f"{comment}; the {op.how} over the lanes",
                section.before,
            )
            add(f"{name} = {expression(op.pairwise, [Operand(name, running), *operands], running)};")
        elif isinstance(op, ops.Gather):
            name = self._names[step] = declare(found.ctype, name, found.lanes, comment)
            for lane, operand in enumerate(operands):
                add(f"{name}[{lane}] = {operand.converted(found.ctype)};")
        elif is_median:
            ctype, count = median_type(found, operands[1].range), self.ranges[op.args[0]].lanes
            values, room = (
                self._names.get(op.args[0], ""),
                declare(ctype, self._claim(f"{name}_sorted"), count),
            )
            if not values or self.ranges[op.args[0]].ctype != ctype:
                values = declare(ctype, self._claim(f"{name}_lanes"), count)
                for lane, text in enumerate(self._lanes(op.args[0])):
                    add(f"{values}[{lane}] = ({ctype}){text};")
            rest = f"{operands[0].converted('uint16_t')}, {operands[1].converted(ctype)}"
            call = Operand(
                f"gn_median_{SHORT_NAMES[ctype]}({values}, {room}, {rest})", Range.of(*LIMITS[ctype])
            )
            add(f"const {found.ctype} {name} = {call.converted(found.ctype)};", comment)
        else:
            target = f"const {found.ctype} {name}"
            if step in self._arrays:
                self._names[step] = declare(found.ctype, name, found.lanes, comment, section.before)
                target, comment = f"{self._names[step]}[lane]", ""
            code = f"{target} = {self._value(step, operands)};"
            add(with_proof_hint(code, op, operands[0]) if isinstance(op, ops.Spread) else code, comment)

    def _print_flag(self, step: int, section: Section) -> None:
        test, flag = cast(ops.Outside, self._steps[step]), self._merges.flags[step]
        value, flags = self._operand(test.args[0], section), self._name(flag.flags)
        if flag.flags not in self._flags_declared:
            self._flags_declared.add(flag.flags)
            section.body.append(Statement(f"uint8_t {flags} = 0u;", self._comment(flag.flags), step))
        if flag.window is None:
            code = f"if ({limits.outside(test, value)}) {{ {flags} |= {flag.bit}u; }}"
            section.body.append(Statement(code, "", step))
            return
        window, ctype = cast(ops.Window, self._steps[flag.window]), self.ranges[flag.window].ctype
        call = limits.flagged_window(window, test, value, flags, flag.bit)
        code = f"const {ctype} {self._name(flag.window)} = {f'({ctype})' * (ctype != 'int32_t')}{call};"
        section.body.append(Statement(code, self._comment(flag.window), step))

    def _print_leader(self, step: int, section: Section) -> None:
        """One comparison serves a choice and a maximum. Printed apart, avr-gcc compares twice."""
        test, *choices = self._steps[step].args
        pair, best = self._steps[test].args, self._merges.leaders[step]
        targets = {step: choices} | ({} if best in self._printed else {best: [pair[1], pair[0]]})
        self._printed.add(best)
        won, kept = [], []
        for target, sources in targets.items():
            name, ctype = self._name(target), self.ranges[target].ctype
            section.body.append(Statement(f"{ctype} {name};", self._comment(target), step))
            won.append(f"{name} = {self._operand(sources[0], section).converted(ctype)};")
            kept.append(f"{name} = {self._operand(sources[1], section).converted(ctype)};")
        condition = compared(self._operand(pair[0], section), "<", self._operand(pair[1], section))
        code = f"if ({condition}) {{ {' '.join(won)} }} else {{ {' '.join(kept)} }}"
        section.body.append(Statement(code, "", step))

    def _name(self, step: int) -> str:
        if step not in self._names:
            self._names[step] = self._claim(self._steps[step].name)
        return self._names[step]

    def _comment(self, step: int) -> str:
        found = self.ranges[step]
        return "; ".join(filter(None, [f"{found.low}..{found.high}", self._steps[step].note]))

    def _lanes(self, step: int) -> list[str]:
        op = self._steps[step]
        if isinstance(op, ops.Constant):
            return list(map(literal, op.values))
        return [f"{self._names[step]}[{lane}]" for lane in range(self.ranges[step].lanes)]

    def _member(self, step: int) -> str:
        return f"state->{self._steps[step].name}" + "[lane]" * (self.ranges[step].lanes > 1)

    def _value(self, step: int, operands: list[Operand]) -> str:
        op, found = self._steps[step], self.ranges[step]
        if isinstance(op, node_ops.State):
            return self._member(step)
        if isinstance(op, ops.Input):
            return f"in->{self._inputs[op.index]}"
        if isinstance(op, ops.Lane):
            return operands[0].converted(found.ctype).replace("[lane]", f"[{op.index}]")
        if merged := self._merges.products.get(step):
            return f"({found.ctype}){added_products(merged.shift, operands, merged.weights)}"
        if step in self._merges.narrowed:
            spread = cast(ops.Spread, self._steps[self._merges.narrowed[step]])
            return (
                f"({found.ctype}){table_read(spread, operands[0], self._table(spread), is_narrowed=True)[0]}"
            )
        return expression(op, operands, found, self._table(op) if isinstance(op, ops.TableOp) else "")
