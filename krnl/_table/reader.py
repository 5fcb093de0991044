"""The schema of a table: from its rows to checked Ops. The top of ops.yaml explains the keys."""

from __future__ import annotations

import functools
import graphlib
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from .._base.dtypes import ALL_DTYPES, F32, DType
from . import shaders
from .checks import call_problem
from .expression import Call, Expression, ExpressionError
from .expression import parse as parse_expression
from .fields import MAX_BYTES, FieldReader
from .op import Argument, Example, Op, PrimitiveRow, Reduction
from .yaml_nodes import Node

VERSION = "1"
_SHARED_KEYS = ("doc", "example", "aliases", "params", "promotes", "requires")
_ACCURACY_KEYS = ("ulp", "ulp_of", "complex_ulp", "sample")
_REQUIRED_KEYS = ("dtypes", "expr")
_OPTIONAL_KEYS = (*_SHARED_KEYS, "derivative", "number", "inputs", "compares", *_ACCURACY_KEYS)
_REDUCTION_SECTIONS = ("reductions", "scans")
_REQUIRED_REDUCTION_KEYS = ("dtypes", "identity", "combine")
_OPTIONAL_REDUCTION_KEYS = (*_SHARED_KEYS, "state", "map", "finish", "empty", "like")
# A reduction's functions and expressions have these.
_REDUCTION_NAMES = ("x", "index", "weight", "count", "axis", "keepdims", "dtype")
MAX_STATE = 8
MAX_ARGUMENTS = 64  # Of inputs, and of parameters.

T = TypeVar("T")


def row_constants(dtype: DType) -> dict[str, float]:
    """What a row's expression may know of its dtype."""
    return {"width": dtype.bits, "largest": dtype.largest, "least": -dtype.largest if dtype.is_inexact else dtype.min}


def by_any_name(ops: Iterable[Op]) -> dict[str, Op]:
    return {name: op for op in ops for name in (op.name, *op.aliases)}


class TableReader(FieldReader):
    """Reads one table, whose expressions may call its own ops, the `visible` ones and the `routines`."""

    def __init__(self, file: str, visible: dict[str, Op], routines: Collection[str]) -> None:
        super().__init__(file)
        self.visible, self.routines = visible, routines
        self.own_routines: dict[str, str] = {}  # With their names in the library.
        self.calls: list[tuple[str, int, Call, bool]] = []  # Checked once all rows are known.
        self.reductions: dict[str, dict[str, Node]] = {}  # Their keys, for `like`.
        self.primitives: dict[str, PrimitiveRow] = {}

    def table(self, data: bytes, glsl: bytes | None = None, is_builtin: bool = False) -> dict[str, Op]:
        """The ops by name. Only krnl's own table has primitives, and only a user's has a file of `glsl`."""
        root = self.root(data)
        top = self.fields(root, ("version",), ("ops", *_REDUCTION_SECTIONS, "primitives" if is_builtin else "shaders"))
        if (version := top.pop("version")).value != VERSION:
            self.fail(version.line, f"this krnl reads tables of `version: {VERSION}`")
        if "shaders" in top:
            self.add_routines(top.pop("shaders"), glsl)
        if not top:
            self.fail(root.line, "the key 'ops' is missing")
        ops: dict[str, Op] = {}
        rows: dict[str, Node] = {}
        owners: dict[object, str] = {}
        for section, entries in top.items():
            self.op = ""
            for name, row in self.mapping(entries).items():
                self.op, rows[name] = name, row
                if section == "primitives":
                    self.primitives[name] = self.primitive(row)
                    continue
                op = ops[name] = self.elementwise(row) if section == "ops" else self.reduction(row, section == "scans")
                for label in (op.name, *op.aliases, *([] if op.number is None else [op.number])):
                    if label in owners:
                        self.fail(row.key_line, f"{label!r} already belongs to {owners[label]!r}")
                    owners[label] = op.name
                self.visible.update(by_any_name([op] if section == "ops" else []))
        self.check_calls(ops, rows)
        return ops

    def add_routines(self, node: Node, glsl: bytes | None) -> None:
        if glsl is None or len(glsl) > MAX_BYTES:
            self.fail(node.line, f"`shaders` must name a GLSL file of at most {MAX_BYTES} bytes")
        label = (Path(self.file).parent / self.text(node)).as_posix().replace('"', "'")
        try:
            text = glsl.decode("utf-8-sig")
        except UnicodeDecodeError:
            self.fail(node.line, f"{label} is not UTF-8; save the file as that")
        self.own_routines = shaders.library().add_users_file(label, text)
        self.routines = {*self.routines, *self.own_routines, *self.own_routines.values()}

    def elementwise(self, row: Node) -> Op:
        return self.op_of(row, self.fields(row, _REQUIRED_KEYS, _OPTIONAL_KEYS))

    def primitive(self, row: Node) -> PrimitiveRow:
        fields = self.fields(row, ("doc", "dtypes"), ("inputs", "params", "method", "numpy", "array_api"))
        defaults = self.mapping(fields["params"]) if "params" in fields else {}
        return PrimitiveRow(
            self.name(Node(self.op, row.key_line)),
            self.text(fields["doc"]).strip(),
            self.dtypes(fields["dtypes"]),
            self.names(fields["inputs"]) if "inputs" in fields else ("x",),
            {name: None if node.value == "null" else self.real(node) for name, node in defaults.items()},
            "method" in fields and bool(self.real(fields["method"])),
            *(self.names(fields[key]) if key in fields else () for key in ("numpy", "array_api")),
        )

    def reduction(self, row: Node, is_scan: bool) -> Reduction:
        given = self.mapping(row)
        if "like" in given:
            if (model := self.reductions.get(self.text(given["like"]))) is None:
                self.fail(given["like"].line, "`like` must name an earlier reduction or scan of this table")
            given = {key: node for key, node in model.items() if key not in ("doc", "example", "aliases")} | given
        fields = self.fields(Node(given, row.line, row.key_line), _REQUIRED_REDUCTION_KEYS, _OPTIONAL_REDUCTION_KEYS)
        self.reductions[self.op] = fields
        state = self.names(fields["state"]) if "state" in fields else ("total",)
        parameters = [parameter.name for parameter in (self.arguments(fields["params"]) if "params" in fields else ())]
        names = [*state, *parameters, *_REDUCTION_NAMES, *row_constants(F32)]
        if not 0 < len(state) <= MAX_STATE or len(set(names)) < len(names):
            reserved = ", ".join(names[len(state) + len(parameters) :])
            self.fail(row.key_line, f"state has 1 to {MAX_STATE} names; they and params differ, and avoid {reserved}")
        finish = fields.get("finish", Node(state[0], row.key_line))
        op = self.op_of(row, fields | {"expr": finish}, [*state, *parameters, *([] if is_scan else ["count"])])

        def part(key: str, *names: str) -> dict[DType, Expression]:
            node = fields.get(key, Node("x", row.key_line))
            return self.by_dtype(node, op.dtypes, lambda code: self.kernel_code(code, names, len(state)))

        return Reduction(
            **vars(op),
            is_scan=is_scan,
            state=state,
            identity=part("identity"),
            map=part("map", "x", "index", "weight", *parameters),
            combine=part("combine", *(name + side for name in state for side in "12")),
            empty=self.real(fields["empty"]) if "empty" in fields else None,
        )

    def op_of(self, row: Node, fields: Mapping[str, Node], in_scope: Collection[str] = ()) -> Op:
        """Make the Op of a row. `in_scope` is what its expression may read, if that is not its arguments."""

        def optional(key: str, read: Callable[[Node], T], default: T) -> T:
            return read(fields[key]) if key in fields else default

        dtypes = self.dtypes(fields["dtypes"])
        inputs: tuple[Argument, ...] = optional("inputs", self.arguments, (Argument("x", required=True),))
        parameters: tuple[Argument, ...] = optional("params", self.arguments, ())
        names = [argument.name for argument in (*inputs, *parameters)]
        for earlier, later in itertools.pairwise((*inputs, *parameters)):
            if later.required and not earlier.required:
                line = fields["params" if later in parameters else "inputs"].key_line
                self.fail(line, f"{later.name!r} is required, so it must come before {earlier.name!r}")
        if not dtypes or not any(operand.required and operand.dtype is None for operand in inputs):
            self.fail(row.key_line, "an op needs at least one dtype, and one required input of that dtype")
        if len(set(names)) < len(names):
            self.fail(row.key_line, f"inputs and parameters need different names, not {', '.join(names)}")
        floats = [dtype for dtype in dtypes if dtype.is_float]
        on_host = functools.partial(self.host_code, names=names)
        return Op(
            name=self.name(Node(self.op, row.key_line)),
            origin=f"{self.file}:{fields['expr'].line}",
            doc=optional("doc", self.text, "").strip(),
            example=optional("example", self.example, None),
            number=optional("number", self.number, None),
            aliases=optional("aliases", self.names, ()),
            inputs=inputs,
            parameters=parameters,
            expressions=self.by_dtype(fields["expr"], dtypes, lambda n: self.kernel_code(n, in_scope or names)),
            derivatives=optional("derivative", lambda n: self.derivatives(n, inputs, names), {}),
            promotes=optional("promotes", lambda n: self.by_dtype(n, ALL_DTYPES, self.target, partial=True), {}),
            compares=bool(optional("compares", self.real, 0.0)) and len(inputs) == 2,
            requires=optional("requires", lambda n: self.by_dtype(n, dtypes, on_host, partial=True), {}),
            ulp=optional("ulp", lambda n: self.by_dtype(n, floats, on_host), {}),
            ulp_of=optional("ulp_of", lambda n: tuple(map(on_host, self.items(n))), ()),
            complex_ulp=optional("complex_ulp", self.real, None),
            sample=optional("sample", self.interval, (-4.0, 4.0)),
            table=self.visible,
        )

    def derivatives(self, node: Node, inputs: tuple[Argument, ...], names: list[str]) -> dict[str, Expression]:
        if {"grad", "result"} & set(names):
            self.fail(node.key_line, "in a row with a derivative, the names `grad` and `result` are taken")
        is_mapping = isinstance(node.value, dict)
        given = self.fields(node, (), tuple(x.name for x in inputs)) if is_mapping else {inputs[0].name: node}
        return {name: self.kernel_code(x, [*names, "grad", "result"], may_recur=True) for name, x in given.items()}

    def arguments(self, node: Node) -> tuple[Argument, ...]:
        if isinstance(node.value, dict):
            arguments = [self.argument(self.name(Node(key, x.key_line)), x) for key, x in node.value.items()]
        else:
            arguments = [Argument(name, required=True) for name in self.names(node)]
        if len(arguments) > MAX_ARGUMENTS:
            self.fail(node.key_line, f"there may be {MAX_ARGUMENTS} of these, not {len(arguments)}")
        return tuple(arguments)

    def argument(self, name: str, entry: Node) -> Argument:
        dtype, default = None, entry
        if isinstance(entry.value, dict):
            fields = self.fields(entry, ("dtype",), ("default",))
            dtype, default = self.dtype(fields["dtype"]), fields.get("default", Node("required", entry.line))
        if default.value == "optional" and dtype and not dtype.is_float:
            self.fail(default.line, f"only a float can be optional, as it is then NaN; give {name} a default")
        value = None if default.value in ("required", "optional") else self.real(default)
        return Argument(name, value, default.value == "required", dtype)

    def target(self, node: Node) -> DType | None:
        return None if node.value == "never" else self.dtype(node)

    def expression(self, node: Node, names: Collection[str], results: int = 1) -> Expression:
        try:
            return parse_expression(self.text(node), names, results, self.own_routines)
        except ExpressionError as error:
            self.fail(node.line + error.line - 1, str(error))

    def kernel_code(self, node: Node, names: Collection[str], results: int = 1, may_recur: bool = False) -> Expression:
        expression = self.expression(node, [*names, *row_constants(F32)], results)
        calls = (term for term in expression.terms() if isinstance(term, Call))
        self.calls += [(self.op, node.line + call.line - 1, call, may_recur) for call in calls]
        return expression

    def host_code(self, node: Node, names: Collection[str]) -> Expression:
        expression = self.expression(node, names)
        if any(isinstance(term, Call) for term in expression.terms()):
            self.fail(node.line, "only `expr` may call functions")
        return expression

    def check_calls(self, ops: Mapping[str, Op], rows: Mapping[str, Node]) -> None:
        callees: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for caller, line, call, may_recur in self.calls:
            self.op = caller
            if problem := call_problem(call, self.visible, self.routines):
                self.fail(line, problem)
            if not (call.is_routine or may_recur) and (callee := self.visible[call.name]) is ops.get(callee.name):
                callees.add(self.op, callee.name)
        try:
            callees.prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            self.op = cycle[0]
            self.fail(rows[self.op].key_line, f"it calls itself: {' -> '.join(cycle)}")

    def example(self, node: Node) -> Example | None:
        parts = [part.strip() for part in re.split("(->|≈)", " ".join(self.text(node).split()))]
        if len(parts) != 3 or not all(parts):
            self.fail(node.line, 'expected arguments, then -> or ≈, then the result, as in "[1, -2] -> [-1, 2]"')
        return Example(parts[0], parts[2], is_rounded=parts[1] == "≈")
