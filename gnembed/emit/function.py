"""A program as the statements and constants of one C function."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gnembed.emit.expressions import Operand, expression, literal, read, table_type
from gnembed.emit.schedule import Block, schedule
from gnembed.fixed import ops
from gnembed.fixed.program import Program, analyse
from gnembed.fixed.ranges import CType, narrowest, size_of
from gnembed.model.names import RESERVED, is_reserved, unique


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
    """A block as C. A loop reads its constants, `weights`, from an array of structures named `table`."""

    lanes: int
    table: str = ""
    weights: dict[int, Array] = field(default_factory=dict)
    before: list[Statement] = field(default_factory=list)
    body: list[Statement] = field(default_factory=list)

    @property
    def counter_type(self) -> CType:
        return narrowest(0, self.lanes)

    @property
    def members(self) -> list[Array]:
        """Widest first, so that no chip pads between them."""
        return sorted(self.weights.values(), key=lambda it: -size_of(it.ctype))

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(it.entries for it in self.members), strict=True))


class Function:
    """`inputs` are the names of the input fields; `prefix` leads every name at file scope."""

    def __init__(self, program: Program, prefix: str, inputs: Sequence[str]) -> None:
        self._steps, self._prefix, self._inputs = program.steps, prefix, inputs
        self.ranges = analyse(program)
        self._taken = {"in", "out", "lane", "weights", *RESERVED}
        self._taken |= {f"{prefix}_{suffix}" for suffix in ("run", "input", "output", "status")}
        self._names: dict[int, str] = {}
        self._tables: dict[tuple[CType, tuple[int, ...]], Array] = {}
        blocks = schedule(program, self.ranges)
        homes = {step: block for block in blocks for step in block.steps}
        self._kept_by_lane = {
            arg
            for step, block in homes.items()
            for arg in self._steps[step].args
            if self.ranges[arg].lanes > 1 and homes.get(arg, block) is not block
        }
        self.sections = [self._section(block) for block in blocks]
        self.results = [self._operand(step, Section(1)) for step in program.results]

    @property
    def tables(self) -> list[Array]:
        return list(self._tables.values())

    @property
    def reads_input(self) -> bool:
        return any(isinstance(op, ops.Input) for op in self._steps)

    def _claim(self, wanted: str) -> str:
        is_safe = not is_reserved(wanted) and not wanted.lower().startswith("gn_")
        name = unique(wanted if is_safe else f"the_{wanted}", self._taken)
        self._taken.add(name)
        return name

    def _operand(self, step: int, section: Section) -> Operand:
        op, found = self._steps[step], self.ranges[step]
        if not isinstance(op, ops.Constant):
            text = self._names[step] + "[lane]" * (step in self._kept_by_lane)
            # A total's variable is wide enough for its partial results too.
            is_wider = isinstance(op, ops.Reduce) and op.running(self.ranges[op.args[0]]).ctype != found.ctype
            return Operand(f"(({found.ctype}){text})" if is_wider else text, found)
        if found.low == found.high:
            return Operand.literal(found.low)
        section.table = section.table or self._claim(f"{self._prefix}_weights")
        if step not in section.weights:
            section.weights[step] = Array(
                self._claim(op.name), found.ctype, list(map(literal, op.values)), op.note
            )
        return Operand(read(f"weights->{section.weights[step].name}", found.ctype), found)

    def _table(self, op: ops.TableOp) -> str:
        key = table_type(op), op.table
        if key not in self._tables:
            is_spread = isinstance(op, ops.Spread)
            name = self._claim(f"{self._prefix}_{op.name}_{'starts' if is_spread else 'table'}")
            meaning = "The first cell of each region" if is_spread else f"{op.name} at the edges of the cells"
            self._tables[key] = Array(name, key[0], list(map(literal, op.table)), meaning)
        return self._tables[key].name

    def _section(self, block: Block) -> Section:
        section = Section(block.lanes)
        for step in block.steps:
            op, found = self._steps[step], self.ranges[step]
            operands = [self._operand(arg, section) for arg in op.args]
            name = self._names[step] = self._claim(op.name)
            comment = "; ".join(filter(None, [f"{found.low}..{found.high}", op.note]))
            if isinstance(op, ops.Reduce):
                self._reduce(step, op, operands[0], section)
                continue
            if isinstance(op, ops.Input):
                text, comment = f"in->{self._inputs[op.index]}", op.note
            else:
                text = expression(op, operands, found, self._table(op) if isinstance(op, ops.TableOp) else "")
            if step in self._kept_by_lane:
                section.before.append(Statement(f"{found.ctype} {name}[{block.lanes}];", comment, step))
                section.body.append(Statement(f"{name}[lane] = {text};", "", step))
            else:
                section.body.append(Statement(f"const {found.ctype} {name} = {text};", comment, step))
        return section

    def _reduce(self, step: int, op: ops.Reduce, operand: Operand, section: Section) -> None:
        running, name = op.running(operand.range), self._names[step]
        start = {"sum": 0, "min": running.high, "max": running.low}[op.how]
        text = expression(op.pairwise, [Operand(name, running), operand], running)
        comment = f"{self.ranges[step].low}..{self.ranges[step].high}; the {op.how} over the lanes"
        section.before.append(Statement(f"{running.ctype} {name} = {literal(start)};", comment, step))
        section.body.append(Statement(f"{name} = {text};", "", step))
