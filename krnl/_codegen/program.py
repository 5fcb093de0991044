"""ReduceProgram: a function that reduces along rows, laid out in the phases that the row kernels run."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from .._base.dtypes import F64, record_dtype
from .._base.shader_interface import Needs
from .function import ScalarFunction, Statement, Value
from .kernel import NARROW_STORAGE, VECTOR_BYTES, KernelSpec, halves, strided_constants
from .samplers import DRAW_WORK, draw_constants, samplers_of

MAX_REPEATS, MAX_ELEMENTS = 16, 64  # The vectors and the elements for which an invocation has room.
MAX_HELD_REPEATS = 8  # Where it holds a whole row.
# The ports through which one dispatch passes states to the next.
PARTIAL, EARLIER, CARRY = "partial", "earlier", "carry"
RUNS = "runs"  # The table of a listed variant.
# With their defaults. shaders/lib/rows.jinja and held_rows.jinja explain them.
_SPECIALIZATION = {
    **dict.fromkeys(["WIDTH", "REPEATS", "ELEMENTS", "STEPS", "SUBGROUP_SIZE"], 1),
    **dict.fromkeys(["GROUP_SIZE", "INTERLEAVED", "SURE_ELEMENTS"], 0),
    **dict.fromkeys(["ALONG_MEMORY", "ALIGNED", "SHIFTED", "SPREAD", "HAS_LEFT_OVER", "STARTS_ROW"], False),
}
_SHUFFLES = Needs(frozenset({"computeFullSubgroups"}), subgroup_operations=frozenset({"basic", "shuffle"}))


@dataclass(frozen=True)
class Accumulator:
    """A reduction of `item`, a record of each element, into `total`: one for the row, or in a scan for each element."""

    item: Value
    total: Value
    identity: str
    combine: ScalarFunction
    kind: Literal["reduce", "inclusive", "exclusive"]


class Port(NamedTuple):
    """A buffer of the kernel. It holds a value for each element, or for each row."""

    name: str
    value: Value
    per_row: bool
    is_output: bool = False


@dataclass
class Phase:
    accumulator: Accumulator | None
    stores: list[Port]
    row_statements: list[Statement] = field(default_factory=list)
    loads: list[Port] = field(default_factory=list)
    element_statements: list[Statement] = field(default_factory=list)
    reads: list[Value] = field(default_factory=list)  # Values of each element that are known when it starts.
    keeps: list[Value] = field(default_factory=list)  # Those that it computes for later phases.


class ReduceVariant(NamedTuple):
    grid_rank: int = 2
    row_rank: int = 1
    is_listed: bool = False
    holds: bool = False  # Whether a chunk stays in registers, as a scan's always does. Otherwise it is swept.
    has_narrow_storage: bool = False
    shuffles: bool = False  # Whether row groups combine their states by subgroup shuffles.

    @property
    def needs(self) -> Needs:
        needs = _SHUFFLES if self.shuffles else Needs()
        storage = NARROW_STORAGE.features if self.has_narrow_storage else frozenset()
        return dataclasses.replace(needs, features=needs.features | storage)


class ReduceProgram:
    """A scalar function with reductions, which run in order. A scan is the only reduction of its program."""

    def __init__(
        self,
        name: str,
        function: ScalarFunction,
        accumulators: Sequence[Accumulator],
        ports: Sequence[Port],
        vector_width: int = 0,
    ) -> None:
        self.name, self.accumulators = name, tuple(accumulators)
        self._kernels: dict[ReduceVariant, KernelSpec] = {}
        outputs = [port for port in ports if port.is_output]
        sources = [port.value for port in ports if not port.is_output]
        self.function = function.part([port.value for port in outputs], sources)
        self.is_scan = any(accumulator.kind != "reduce" for accumulator in accumulators)
        self.ports = [port for port in ports if port.value in self.function.inputs and not port.is_output]
        if self.is_scan:
            self.ports.append(Port(CARRY, Value(CARRY, accumulators[0].item.dtype), per_row=True))
        self.ports += outputs
        self.state_words = max((accumulator.item.dtype.size // 4 for accumulator in accumulators), default=0)
        self.element_ports = [port for port in self.ports if not port.per_row]
        self.element_outputs = [port for port in self.element_ports if port.is_output]
        sizes = [port.value.dtype.size for port in self.element_ports] or [4]
        self.functions = [self.function, *(accumulator.combine for accumulator in accumulators)]
        work = [
            x
            for f in self.functions
            for x in f.statements.values()
            if not x.glsl.startswith(("uint[]", "unpack_", "accumulator"))
        ]
        self.draws = len(samplers_of(self.function))
        self.operations = len(work) + DRAW_WORK * self.draws  # For each element, roughly.
        self.has_f64 = any(statement.value.dtype.real_dtype is F64 for statement in work)
        self.vector_width = vector_width or max(VECTOR_BYTES // max(*sizes, 4 * self.has_f64), 4 // min(sizes), 1)

    @cached_property
    def _depths(self) -> dict[str, int]:
        """Return the first phase that can compute each value that needs a reduction."""
        depths = {accumulator.total.glsl: number + 1 for number, accumulator in enumerate(self.accumulators)}
        for statement in self.function.statements.values():
            depths.setdefault(statement.value.glsl, max((depths.get(name, 0) for name in statement.uses), default=0))
        return depths

    def _stores(self, phase: int) -> list[Port]:
        return [x for x in self.element_outputs if self._depths.get(x.value.glsl, 0) == phase]

    @cached_property
    def phases(self) -> list[Phase]:
        """The statements in phases. Each value is computed as late as it can be, so that few stay in registers."""
        return self._phases(holds=True)

    @cached_property
    def sweeps(self) -> list[Phase]:
        """Phases that keep nothing of an element, and so load and compute again what they need."""
        return self._phases(holds=False)

    def _phases(self, holds: bool) -> list[Phase]:
        statements = {statement.value.glsl: statement for statement in self.function.statements.values()}
        totals = {accumulator.total.glsl for accumulator in self.accumulators}
        inputs = {port.value.glsl: port for port in self.element_ports if not port.is_output}
        each_element = {"index", *inputs, *(totals if self.is_scan else ())}
        for name, statement in statements.items():
            if name not in totals and each_element.intersection(statement.uses):
                each_element.add(name)

        phases: list[Phase] = []
        computed_in: dict[str, Phase] = {}
        for number, accumulator in enumerate([*self.accumulators, None]):
            stores = self._stores(number)
            if not holds:
                computed_in = {name: phase for name, phase in computed_in.items() if name not in each_element}
                if not self.can_split:  # An output may take the place of an input, which each sweep reads.
                    stores = [] if accumulator else self.element_outputs
            phases.append(phase := Phase(accumulator, stores))
            wanted = [port.value for port in phase.stores]
            wanted += (
                [accumulator.item]
                if accumulator
                else [port.value for port in self.ports if port.is_output and port.per_row]
            )
            needed = {value.glsl for value in wanted}
            for name, statement in reversed(statements.items()):
                if name in needed and name not in computed_in and name not in totals:
                    needed.update(statement.uses)
            for name, port in inputs.items():
                if name in needed:
                    phase.reads.append(port.value)
                    phase.loads += [port] if computed_in.setdefault(name, phase) is phase else []
            for name, statement in statements.items():
                if name not in needed or (name not in each_element and (name in computed_in or name in totals)):
                    continue
                if name in computed_in or name in totals:
                    phase.reads.append(statement.value)
                    if name in computed_in and statement.value not in computed_in[name].keeps:
                        computed_in[name].keeps.append(statement.value)
                else:
                    computed_in[name] = phase
                    (phase.element_statements if name in each_element else phase.row_statements).append(statement)
        return phases

    @property
    def can_split(self) -> bool:
        """Whether `head` and `tail` can take a row in parts. Not if it goes on along the row after reducing."""
        return self.is_scan or (len(self.accumulators) == 1 and not self._stores(1))

    @cached_property
    def head(self) -> ReduceProgram:
        """The program that reduces a part of a row into a state."""
        (accumulator,) = self.accumulators
        ports = [port for port in self.ports if not port.is_output] + self._stores(0)
        ports.append(Port(PARTIAL, accumulator.total, per_row=True, is_output=True))
        name = self.name if self.name.endswith("_head") else f"{self.name}_head"
        return ReduceProgram(
            name, self.function, [dataclasses.replace(accumulator, kind="reduce")], ports, self.vector_width
        )

    @cached_property
    def tail(self) -> ReduceProgram:
        """The program that takes the states of a row's parts: it finishes a reduction, or gives a scan its carries."""
        (accumulator,) = self.accumulators
        if self.ports[0].name == EARLIER:
            return self
        ports = [Port(EARLIER, accumulator.item, per_row=False)]
        if self.is_scan:
            accumulator = dataclasses.replace(accumulator, kind="exclusive")
            ports.append(Port(PARTIAL, accumulator.total, per_row=False, is_output=True))
        else:
            ports += [port for port in self.ports if port.per_row]
        name = f"{self.name.removesuffix('_head')}_tail{'_head' if self.name.endswith('_head') else ''}"
        return ReduceProgram(name, self.function, [accumulator], ports, vector_width=4 if self.state_words <= 2 else 1)

    def listed(self) -> ReduceProgram:
        """The same program, run on the runs that a table lists."""
        program = ReduceProgram(f"{self.name}_listed", self.function, self.accumulators, self.ports, self.vector_width)
        program.ports.insert(0, Port(RUNS, Value(RUNS, record_dtype(4)), per_row=True))
        return program

    def kernel(self, variant: ReduceVariant) -> KernelSpec:
        if variant not in self._kernels:
            ports, grid = range(len(self.ports)), range(variant.grid_rank)
            constants = ["row_groups", "group_size_log2", "interleaved_log2", "row_length", "chunk"]
            constants += strided_constants([*ports, "_position"], grid)
            constants += strided_constants(ports, range(len(grid), len(grid) + variant.row_rank))
            constants += ["has_carry"] * self.is_scan + halves("first_index") * self.function.uses_index
            constants += draw_constants(port.value.dtype for port in self.ports)
            self._kernels[variant] = KernelSpec(
                self.name,
                "scan" if self.is_scan else "reduce_held" if variant.holds else "reduce",
                buffers=len(ports),
                constants=constants,
                scalars=self.function.parameters,
                specialization=_SPECIALIZATION,
                values={"program": self, "function": self.function, "variant": variant, **self._room(variant)},
                needs=variant.needs,
            )
        return self._kernels[variant]

    def _room(self, variant: ReduceVariant) -> dict[str, object]:
        """The sizes of an invocation's arrays, as GLSL.

        Compilers drop the spare part of an array only once its loops are unrolled. Software f64 keeps them rolled, and
        by then Apple's compiler has moved the 64-bit carries of a scan's tail to memory.
        """
        has_wide_carries = self.is_scan and self.ports[0].name == EARLIER and self.state_words > 1
        if not (self.has_f64 or has_wide_carries):
            return {"max_repeats": MAX_REPEATS, "max_elements": MAX_ELEMENTS}
        repeats = "REPEATS" if self.is_scan else MAX_HELD_REPEATS if variant.holds else MAX_REPEATS
        return {"max_repeats": repeats, "max_elements": "REPEATS * WIDTH"}
