"""A program as the statements and constants of one C function."""

from collections.abc import Sequence
from typing import cast

from gnembed.emit import limits
from gnembed.emit.expressions import expression, median_type
from gnembed.emit.merging import Merges, with_offsets_in_tables
from gnembed.emit.operands import SHORT_NAMES, Operand, compared, literal
from gnembed.emit.products import added_products
from gnembed.emit.schedule import kept_in_arrays, operands_read, schedule
from gnembed.emit.sections import Array, Section, Statement
from gnembed.emit.table_reads import table_read, table_type, with_proof_hint
from gnembed.fixed import node_ops, ops
from gnembed.fixed.program import Program, analyse
from gnembed.fixed.ranges import LIMITS, CType, Range
from gnembed.model.names import RESERVED, Scope, is_reserved

# An AVR reaches only 63 bytes of its frame cheaply. A larger node keeps its arrays in a frame of their own.
_MOST_LANES_IN_FRAME = 6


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
        self._read = {*program.results, *(arg for op in self._steps for arg in operands_read(op))}
        self._arrays = kept_in_arrays(blocks, program, self.ranges)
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
        op = self._steps[step]
        if isinstance(op, node_ops.Store):
            value = self._operand(op.args[1], section).converted(self.ranges[step].ctype)
            section.body.append(Statement(f"{self._member(op.args[0])} = {value};", "", step))
        elif step in self._merges.flags:
            self._print_flag(step, section)
        elif step in self._read and step not in self._bit_tests and step not in self._printed:
            self._printed.add(step)
            if step in self._merges.leaders:
                self._print_leader(step, section)
            elif isinstance(op, ops.Reduce):
                self._print_reduce(op, step, section)
            elif isinstance(op, ops.Gather):
                self._print_gather(step, section)
            elif isinstance(op, node_ops.Median):
                self._print_median(step, section)
            else:
                self._print_value(step, section)

    def _declare(
        self, ctype: CType, name: str, count: int, step: int, to: list[Statement], comment: str = ""
    ) -> str:
        """An array, in the frame or in `work`. Returns the way to refer to it."""
        if self._has_scratch:
            self.scratch.append(f"{ctype} {name}[{count}];")
            return f"work->{name}"
        to.append(Statement(f"{ctype} {name}[{count}];", comment, step))
        return name

    def _declare_lanes(self, step: int, to: list[Statement]) -> str:
        found = self.ranges[step]
        self._names[step] = self._declare(
            found.ctype, self._name(step), found.lanes, step, to, self._comment(step)
        )
        return self._names[step]

    def _print_value(self, step: int, section: Section) -> None:
        op, merged = self._steps[self._merges.narrowed.get(step, step)], self._merges.products.get(step)
        operands = [self._operand(arg, section) for arg in (merged.args if merged else op.args)]
        if step in self._arrays:
            target, comment = f"{self._declare_lanes(step, section.before)}[lane]", ""
        else:
            target, comment = f"const {self.ranges[step].ctype} {self._name(step)}", self._comment(step)
        code = f"{target} = {self._value(step, operands)};"
        code = with_proof_hint(code, op, operands[0]) if isinstance(op, ops.Spread) else code
        section.body.append(Statement(code, comment, step))

    def _print_reduce(self, op: ops.Reduce, step: int, section: Section) -> None:
        operand, name = self._operand(op.args[0], section), self._name(step)
        running, comment = op.running(operand.range), f"{self._comment(step)}; the {op.how} over the lanes"
        section.before.append(
            Statement(f"{running.ctype} {name} = {literal(op.start(running))};", comment, step)
        )
        total = expression(op.pairwise, [Operand(name, running), operand], running)
        section.body.append(Statement(f"{name} = {total};", "", step))

    def _print_gather(self, step: int, section: Section) -> None:
        operands = [self._operand(arg, section) for arg in self._steps[step].args]
        name, ctype = self._declare_lanes(step, section.body), self.ranges[step].ctype
        for lane, operand in enumerate(operands):
            section.body.append(Statement(f"{name}[{lane}] = {operand.converted(ctype)};", "", step))

    def _print_median(self, step: int, section: Section) -> None:
        (source, *others), found = self._steps[step].args, self.ranges[step]
        mask, near = (self._operand(arg, section) for arg in others)
        name, ctype, count = self._name(step), median_type(found, near.range), self.ranges[source].lanes
        room = self._declare(ctype, self._claim(f"{name}_sorted"), count, step, section.body)
        values = self._names.get(source)
        if not values or self.ranges[source].ctype != ctype:
            values = self._declare(ctype, self._claim(f"{name}_lanes"), count, step, section.body)
            for lane, text in enumerate(self._lanes(source)):
                section.body.append(Statement(f"{values}[{lane}] = ({ctype}){text};", "", step))
        arguments = f"{values}, {room}, {mask.converted('uint16_t')}, {near.converted(ctype)}"
        call = Operand(f"gn_median_{SHORT_NAMES[ctype]}({arguments})", Range.of(*LIMITS[ctype]))
        code = f"const {found.ctype} {name} = {call.converted(found.ctype)};"
        section.body.append(Statement(code, self._comment(step), step))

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
