"""Real subroutines in SPIR-V, for a function that would be too long once a driver had inlined all its calls.

Vulkan cannot keep a call from being inlined. So the function and those below it are cut into steps, at each branch
and call, and become one loop that runs whichever step a variable names:

    do {
        if (state < 2) { if (state < 1) {step 0} else {step 1} } else ...  // Each ends by setting the state.
        if (state == first leaf) { result = first_leaf(a, b); state = its return address; }
        if (state == second leaf) ...
    } while (state != DONE);

A driver takes all that outlives a step to be live throughout, so such values share a few variables, the registers.
This expects glslang's output, and does no arithmetic of its own: the results keep their bits.
"""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from .module import DONT_UNROLL, Instruction, Module, Op, instruction, opcode_of

_DONE = 0
_ENDS = {Op.BRANCH, Op.BRANCH_CONDITIONAL, Op.RETURN, Op.RETURN_VALUE, Op.UNREACHABLE}
_MERGES = {Op.LOOP_MERGE, Op.SELECTION_MERGE}
_ARITHMETIC = range(77, 206)  # From OpVectorExtractDynamic to OpBitCount.
_WITH_RESULT = {*_ARITHMETIC, Op.UNDEF, Op.EXT_INST, Op.FUNCTION_CALL, Op.LOAD, Op.ACCESS_CHAIN, Op.PHI}
_DECLARING = {Op.FUNCTION, Op.FUNCTION_PARAMETER, Op.VARIABLE, Op.FUNCTION_END}
_UNDERSTOOD = {*_ENDS, *_MERGES, *_WITH_RESULT, *_DECLARING, Op.LABEL, Op.STORE}
# Where the values that an instruction reads are, unless they are all that follows its result.
_OPERANDS = {
    Op.LOAD: slice(3, 4),
    Op.STORE: slice(1, 3),
    Op.EXT_INST: slice(5, None),
    Op.FUNCTION_CALL: slice(4, None),
    Op.COMPOSITE_EXTRACT: slice(3, 4),
    Op.COMPOSITE_INSERT: slice(3, 5),
    Op.VECTOR_SHUFFLE: slice(3, 5),
    Op.BRANCH: slice(0),
    Op.BRANCH_CONDITIONAL: slice(1, 2),
    Op.RETURN_VALUE: slice(1, 2),
}


def can_call(function: Sequence[Instruction]) -> bool:
    """Whether a step may call it. With a barrier, for one, the invocations would have to keep together."""
    return all(opcode_of(found) in _UNDERSTOOD or opcode_of(found) == Op.SWITCH for found in function)


def can_cut(function: Sequence[Instruction]) -> bool:
    """Whether it can be cut into steps. Its pointers must then end with theirs, as no register can hold one."""
    pointers, current = set[int](), set[int]()
    for found in function:
        kind = opcode_of(found)
        if kind not in _UNDERSTOOD or (kind == Op.VARIABLE and len(found) > 4):  # That is an initializer.
            return False
        if kind in (*_WITH_RESULT, Op.STORE) and pointers.intersection(_operands(found)) - current:
            return False
        if kind == Op.ACCESS_CHAIN:
            pointers.add(found[2])
            current.add(found[2])
        elif kind in (Op.LABEL, Op.FUNCTION_CALL):
            current.clear()
    return True


def with_subroutines(
    module: Module, root: int, subroutines: Collection[int], leaves: Collection[int]
) -> list[Instruction]:
    """The function `root`, rewritten so that it holds the code of each of the `subroutines` once.

    Those that are `leaves` are not cut into steps, and are the quickest to call.
    """
    return _Writer(module, root, subroutines, leaves).function()


@dataclass(eq=False)
class _Step:
    """Instructions of which the last is a branch, a return or the call of a subroutine."""

    routine: _Routine
    code: list[Instruction] = field(default_factory=list)
    successors: list[_Step] = field(default_factory=list)
    resumes: Instruction | None = None  # The call that it follows.
    live: set[int] = field(default_factory=set)  # At its start.

    @property
    def live_after(self) -> set[int]:
        return set().union(*(step.live for step in self.successors))


class _Routine:
    """A function as steps. Its locals are its variables and parameters, its values, and its return address."""

    def __init__(self, module: Module, name: int, subroutines: Collection[int], is_leaf: bool) -> None:
        header, *body = module.functions[name]
        parameters = [found for found in body if opcode_of(found) == Op.FUNCTION_PARAMETER]
        self.parameters, self.return_address = [found[2] for found in parameters], module.new_id()
        self.returns = header[1]
        self.is_leaf, self.outputs = is_leaf, set[int]()  # The latter are the parameters that a caller reads back.
        if is_leaf:
            call = instruction(Op.FUNCTION_CALL, header[1], module.new_id(), name, *self.parameters)
            body = [*parameters, instruction(Op.LABEL, 0), call, instruction(Op.RETURN_VALUE, call[2])]
        declared = [found for found in body if opcode_of(found) in (Op.FUNCTION_PARAMETER, Op.VARIABLE)]
        self.variables = {found[2] for found in declared if found[1] in module.pointees}
        self.types = {found[2]: found[1] for found in body if opcode_of(found) in _WITH_RESULT}
        self.types |= {found[2]: module.pointees.get(found[1], found[1]) for found in declared}
        self.types[self.return_address] = module.uint
        self.steps = self._cut(body, () if is_leaf else subroutines)
        self.registers: dict[int, int] = {}  # Of the locals that outlive a step.

    def _cut(self, body: Sequence[Instruction], subroutines: Collection[int]) -> list[_Step]:
        steps, first, last = list[_Step](), dict[int, _Step](), dict[int, _Step]()  # The last two are by label.
        for found in body:
            if opcode_of(found) == Op.LABEL:
                steps.append(_Step(self))
                first[label := found[1]] = steps[-1]
            elif opcode_of(found) not in (*_DECLARING, *_MERGES):
                steps[-1].code.append(found)
                if opcode_of(found) == Op.FUNCTION_CALL and found[3] in subroutines:
                    steps.append(_Step(self, resumes=found))
                    steps[-2].successors = [steps[-1]]
                last[label] = steps[-1]
        for step in steps:
            end = step.code[-1]
            if opcode_of(end) in (Op.BRANCH, Op.BRANCH_CONDITIONAL):
                step.successors = [first[label] for label in (end[1:2] if opcode_of(end) == Op.BRANCH else end[2:4])]
            for phi in [found for found in step.code if opcode_of(found) == Op.PHI]:
                step.code.remove(phi)
                for value, label in zip(phi[3::2], phi[4::2], strict=True):
                    last[label].code.insert(-1, instruction(Op.COPY_OBJECT, phi[1], phi[2], value))
        return steps

    def find_live(self) -> None:
        is_changing = True
        while is_changing:
            is_changing = False
            for step in reversed(self.steps):
                live = step.live_after if step.successors else {self.return_address, *self.outputs}
                for found in reversed(step.code):
                    live.discard(_written(found))
                    live.update(name for name in _operands(found) if name in self.types and name != _written(found))
                if step.resumes:
                    live.discard(step.resumes[2])
                is_changing |= live != step.live
                step.live = live

    def allocate(self, taken: set[tuple[int, int]]) -> dict[int, tuple[int, int]]:
        """Give each local that outlives a step a type and a number that are not taken, nor another's in that step."""
        lasting = set(self.parameters).union(*(step.live for step in self.steps))
        groups = [{*step.live, *step.live_after, *map(_written, step.code)} & lasting for step in self.steps]
        groups[0].update(self.parameters)
        conflicts: dict[int, set[int]] = defaultdict(set)
        for together in groups:
            for name in together:
                conflicts[name] |= together
        chosen: dict[int, tuple[int, int]] = {}
        for name in sorted(lasting):
            unfree = taken | {chosen[other] for other in conflicts[name] if other in chosen}
            chosen[name] = next(
                x for x in zip(itertools.repeat(self.types[name]), itertools.count()) if x not in unfree
            )
        return chosen


def _operands(found: Instruction) -> Instruction:
    return found[_OPERANDS.get(opcode_of(found), slice(3, None))]


def _written(found: Instruction) -> int:
    return found[1] if opcode_of(found) == Op.STORE else found[2] if opcode_of(found) in _WITH_RESULT else 0


class _Writer:
    def __init__(self, module: Module, root: int, subroutines: Collection[int], leaves: Collection[int]) -> None:
        self._module, self._root = module, root
        self._code: list[Instruction] = []
        self._variables: dict[object, Instruction] = {}
        self._routines: dict[int, _Routine] = {}  # Each comes before those that call it.

        def visit(name: int) -> None:
            if name not in self._routines:
                routine = _Routine(module, name, subroutines, name in leaves)
                for step in routine.steps:
                    if step.resumes:
                        visit(step.resumes[3])
                self._routines[name] = routine

        visit(root)
        outermost = self._routines[root]
        outermost.outputs = outermost.variables.intersection(outermost.parameters)
        self._allocate()
        self._state = self._variable("state", module.uint)
        self._states: dict[_Step, int] = {}

    def _allocate(self) -> None:
        taken: dict[_Routine, set[tuple[int, int]]] = defaultdict(set)
        for routine in reversed(self._routines.values()):
            routine.find_live()
            chosen = routine.allocate(taken[routine])
            routine.registers = {name: self._variable(register, register[0]) for name, register in chosen.items()}
            for step in routine.steps:
                if step.resumes:
                    called, arguments = self._routines[step.resumes[3]], step.resumes[4:]
                    around = {*step.live, *arguments} & chosen.keys()
                    taken[called] |= taken[routine] | {chosen[name] for name in around}
                    pairs = zip(called.parameters, arguments, strict=True)
                    called.outputs |= {own for own, given in pairs if given in step.live & routine.variables}

    def _variable(self, key: object, kind: int) -> int:
        if key not in self._variables:
            self._variables[key] = self._module.new_variable(kind)
        return self._variables[key][2]

    def function(self) -> list[Instruction]:
        module, root = self._module, self._routines[self._root]
        header = [x for x in module.functions[self._root] if opcode_of(x) in (Op.FUNCTION, Op.FUNCTION_PARAMETER)]
        steps = [step for routine in self._routines.values() for step in routine.steps]
        ways_in = Counter(after for step in steps for after in step.successors)
        numbered = [x for x in steps if x is root.steps[0] or ways_in[x] > 1 or (x.resumes and not self._is_tail(x))]
        leaves = [routine.steps[0] for routine in self._routines.values() if routine.is_leaf]
        self._states = {step: number for number, step in enumerate([*numbered, *leaves], start=_DONE + 1)}

        for name in root.parameters:
            given = self._value(Op.LOAD, root.types[name], name) if name in root.variables else name
            self._emit(Op.STORE, root.registers[name], given)
        self._emit(Op.STORE, root.registers[root.return_address], module.constant(_DONE))
        self._emit(Op.STORE, self._state, module.constant(self._states[root.steps[0]]))
        loop, body, again, end = (module.new_id() for _ in range(4))
        self._continue_at(loop)
        self._emit(Op.LOOP_MERGE, end, again, DONT_UNROLL)
        self._continue_at(body)
        self._choose(self._value(Op.LOAD, module.uint, self._state), numbered)
        for leaf in leaves:
            self._branch(self._state_is(self._states[leaf]), functools.partial(self._step, leaf), lambda: None)
        self._continue_at(again)
        self._emit(Op.BRANCH_CONDITIONAL, self._state_is(_DONE), end, loop)
        self._emit(Op.LABEL, end)
        for name in root.outputs:
            self._emit(Op.STORE, name, self._value(Op.LOAD, root.types[name], root.registers[name]))
        if any(opcode_of(step.code[-1]) == Op.RETURN for step in root.steps):
            self._emit(Op.RETURN)
        else:
            self._emit(Op.RETURN_VALUE, self._value(Op.LOAD, header[0][1], self._result(header[0][1])))
        start = instruction(Op.LABEL, module.new_id())
        return [*header, start, *self._variables.values(), *self._code, instruction(Op.FUNCTION_END)]

    def _choose(self, state: int, steps: Sequence[_Step]) -> None:
        """Search by halves. Mesa would make a switch into one comparison for each case."""
        if len(steps) == 1:
            return self._step(steps[0])
        lower, upper = steps[: len(steps) // 2], steps[len(steps) // 2 :]
        is_lower = self._value(
            Op.U_LESS_THAN, self._module.boolean, state, self._module.constant(self._states[upper[0]])
        )
        self._branch(is_lower, lambda: self._choose(state, lower), lambda: self._choose(state, upper))

    def _go_to(self, step: _Step) -> None:
        if step in self._states:
            self._emit(Op.STORE, self._state, self._module.constant(self._states[step]))
        else:
            self._step(step)

    def _step(self, step: _Step) -> None:
        routine, values = step.routine, dict[int, int]()

        def read(name: int) -> int:
            if name in routine.variables:
                return routine.registers.get(name) or self._variable(name, routine.types[name])
            if name in routine.types and name not in values:
                values[name] = self._value(Op.LOAD, routine.types[name], routine.registers[name])
            return values.get(name, name)

        def define(name: int, value: int) -> None:
            values[name] = value
            if name in routine.registers and name in step.live_after:
                self._emit(Op.STORE, routine.registers[name], value)

        if call := step.resumes:
            called = self._routines[call[3]]
            for own, given in zip(called.parameters, call[4:], strict=True):
                if given in step.live & routine.variables:
                    self._emit(Op.STORE, read(given), self._value(Op.LOAD, called.types[own], called.registers[own]))
            if call[1] != self._module.void:
                define(call[2], self._value(Op.LOAD, call[1], self._result(call[1])))
        *body, end = (found[:] for found in step.code)
        for found in (*body, end):
            operands = _OPERANDS.get(opcode_of(found), slice(3, None))
            found[operands] = list(map(read, found[operands]))
            if found is not end:
                self._code.append(found)
                if opcode_of(found) != Op.STORE:
                    name, found[2] = found[2], self._module.new_id(like=found[2])
                    define(name, found[2])

        if opcode_of(end) == Op.FUNCTION_CALL:
            (after,), called = step.successors, self._routines[end[3]]
            address = (
                read(routine.return_address) if self._is_tail(after) else self._module.constant(self._states[after])
            )
            for own, given in zip(called.parameters, end[4:], strict=True):
                value = self._value(Op.LOAD, called.types[own], given) if own in called.variables else given
                self._emit(Op.STORE, called.registers[own], value)
            self._emit(Op.STORE, called.registers[called.return_address], address)
            self._go_to(called.steps[0])
        elif opcode_of(end) == Op.BRANCH:
            self._go_to(*step.successors)
        elif opcode_of(end) == Op.BRANCH_CONDITIONAL:
            self._branch(end[1], lambda: self._go_to(step.successors[0]), lambda: self._go_to(step.successors[1]))
        else:
            if opcode_of(end) == Op.RETURN_VALUE:
                self._emit(Op.STORE, self._result(routine.returns), end[1])
            self._emit(Op.STORE, self._state, read(routine.return_address))

    def _is_tail(self, step: _Step) -> bool:
        """Whether all it does is return what a call did, which can then return in its place."""
        call, (first, *_) = step.resumes, step.code
        passes_on = call and opcode_of(first) == Op.RETURN_VALUE and first[1] == call[2]
        return bool(call and passes_on and step.live.isdisjoint(call[4:]))

    def _result(self, kind: int) -> int:
        return self._variable(("result", kind), kind)

    def _state_is(self, number: int) -> int:
        state = self._value(Op.LOAD, self._module.uint, self._state)
        return self._value(Op.I_EQUAL, self._module.boolean, state, self._module.constant(number))

    def _branch(self, condition: int, *sides: Callable[[], None]) -> None:
        merge, *labels = (self._module.new_id() for _ in range(3))
        self._emit(Op.SELECTION_MERGE, merge, 0)
        self._emit(Op.BRANCH_CONDITIONAL, condition, *labels)
        for label, write in zip(labels, sides, strict=True):
            self._emit(Op.LABEL, label)
            write()
            self._emit(Op.BRANCH, merge)
        self._emit(Op.LABEL, merge)

    def _continue_at(self, label: int) -> None:
        self._emit(Op.BRANCH, label)
        self._emit(Op.LABEL, label)

    def _value(self, operation: int, kind: int, *operands: int) -> int:
        self._emit(operation, kind, name := self._module.new_id(), *operands)
        return name

    def _emit(self, operation: int, *operands: int) -> None:
        self._code.append(instruction(operation, *operands))
