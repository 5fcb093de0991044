"""Reading and checking a table of ops. The schema is explained at the top of ops.yaml."""

from __future__ import annotations

import functools
import graphlib
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn, TypeVar

from .._base import resources
from .._base.dtypes import ALL_DTYPES, F32, DType, to_dtype
from . import shaders, yaml_nodes
from .checks import call_problem, name_problem, suggestion
from .expression import Call, Expression, ExpressionError
from .expression import parse as parse_expression
from .op import Argument, Example, Op, PrimitiveRow, Reduction
from .yaml_nodes import Node

VERSION = "1"
MAX_BYTES = 1 << 20
GROUPS = {
    "signed": [dtype for dtype in ALL_DTYPES if dtype.kind == "signed"],
    "unsigned": [dtype for dtype in ALL_DTYPES if dtype.kind == "unsigned"],
    "int": [dtype for dtype in ALL_DTYPES if dtype.is_integer],
    "half": [dtype for dtype in ALL_DTYPES if dtype.is_half],
    "float": [dtype for dtype in ALL_DTYPES if dtype.is_float],
    "complex": [dtype for dtype in ALL_DTYPES if dtype.is_complex],
    **{dtype.name: [dtype] for dtype in ALL_DTYPES},
}
_REQUIRED_KEYS = ("dtypes", "expr")
_OPTIONAL_KEYS = (
    "doc",
    "example",
    "derivative",
    "number",
    "aliases",
    "inputs",
    "params",
    "promotes",
    "compares",
    "requires",
    "ulp",
    "ulp_of",
    "complex_ulp",
    "sample",
)
_REDUCTION_SECTIONS = ("reductions", "scans")
_REQUIRED_REDUCTION_KEYS = ("dtypes", "identity", "combine")
_OPTIONAL_REDUCTION_KEYS = (
    "doc",
    "example",
    "aliases",
    "params",
    "promotes",
    "requires",
    "state",
    "map",
    "finish",
    "empty",
    "like",
)
_REDUCTION_NAMES = (
    "x",
    "index",
    "weight",
    "count",
    "axis",
    "keepdims",
    "dtype",
)  # Its functions and expressions have these.
MAX_STATE = 8
MAX_ARGUMENTS = 64  # Of inputs, and of parameters.

T = TypeVar("T")


class TableError(ValueError):
    """A mistake in a table. The message starts with the file, the line and the op."""


def row_constants(dtype: DType) -> dict[str, float]:
    """What a row's expression may know of its dtype."""
    return {"width": dtype.bits, "largest": dtype.largest, "least": -dtype.largest if dtype.is_inexact else dtype.min}


@functools.cache
def _builtin_table() -> tuple[dict[str, Op], dict[str, PrimitiveRow]]:
    reader = _Reader(str(resources.OPS_TABLE), {}, shaders.library().routines.keys(), primitives={})
    return reader.parse(read(resources.OPS_TABLE)), reader.primitives or {}


def builtin_rows() -> dict[str, Op]:
    """The elementwise ops, reductions and scans."""
    return _builtin_table()[0]


def builtin_primitives() -> dict[str, PrimitiveRow]:
    return _builtin_table()[1]


@functools.cache
def builtin() -> dict[str, Op]:
    """The elementwise ops."""
    return {name: op for name, op in builtin_rows().items() if not isinstance(op, Reduction)}


@functools.cache
def builtin_reductions() -> dict[str, Reduction]:
    return {name: op for name, op in builtin_rows().items() if isinstance(op, Reduction)}


def load(path: Path, callable_ops: Iterable[Op] = ()) -> dict[str, Op]:
    """The ops of a table by name. Its expressions may call each other, and `callable_ops`."""
    data = read(path)
    return parse(str(path), data, callable_ops, read_glsl(path, data))


def read(path: Path) -> bytes:
    """Read enough of a file for `parse` to see whether it is too long."""
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def read_glsl(path: Path, data: bytes) -> bytes | None:
    """Read the file of routines that a table's contents name, if they name one."""
    reader = _Reader(str(path), {}, ())
    if (node := reader.mapping(reader.root(data)).get("shaders")) is None:
        return None
    name = reader.text(node)
    try:
        return read(path.parent / name)
    except (OSError, ValueError) as error:
        reader.fail(node.line, f"`shaders` must name a GLSL file beside the table: {error}")


def parse(file: str, data: bytes, callable_ops: Iterable[Op] = (), glsl: bytes | None = None) -> dict[str, Op]:
    """Return the ops of a table's contents by name, as `load` does. The file's name is for errors.

    `glsl` is what `read_glsl` gave.
    """
    visible = by_any_name(callable_ops)
    # A user's table may call only the routines that krnl's own does: the others are free to change.
    calls = (term for op in visible.values() for code in op.expressions.values() for term in code.terms())
    routines = {term.name for term in calls if isinstance(term, Call) and term.is_routine}
    return _Reader(file, visible, routines or shaders.library().routines.keys(), glsl=glsl).parse(data)


def by_any_name(ops: Iterable[Op]) -> dict[str, Op]:
    return {name: op for op in ops for name in (op.name, *op.aliases)}


@dataclass
class _Reader:
    file: str
    visible: dict[str, Op]
    routines: Collection[str]
    op: str = ""  # The row being read.
    calls: list[tuple[str, int, Call, bool]] = field(default_factory=list)  # Checked once all rows are known.
    reductions: dict[str, dict[str, Node]] = field(default_factory=dict)  # Their keys, for `like`.
    primitives: dict[str, PrimitiveRow] | None = None  # None in a user's table, which can have none.
    glsl: bytes | None = None
    own_routines: dict[str, str] = field(default_factory=dict)  # With their names in the library.

    def parse(self, data: bytes) -> dict[str, Op]:
        return self.table(self.root(data))

    def root(self, data: bytes) -> Node:
        if len(data) > MAX_BYTES:
            self.fail(1, f"a table may have {MAX_BYTES} bytes; split this one")
        try:
            return yaml_nodes.read(data)
        except yaml_nodes.YamlError as error:
            self.op = error.keys[1] if len(error.keys) > 1 and error.keys[0] != "version" else ""
            self.fail(error.line, str(error))

    def fail(self, line: int, message: str) -> NoReturn:
        where = f"op {self.op!r}: " if self.op else ""
        raise TableError(f"{self.file}:{line}: {where}{shaders.as_written(message)}") from None

    def table(self, root: Node) -> dict[str, Op]:
        top = self.fields(
            root, ("version",), ("ops", *_REDUCTION_SECTIONS, "primitives" if self.primitives == {} else "shaders")
        )
        if (version := top.pop("version")).value != VERSION:
            self.fail(version.line, f"this krnl reads tables of `version: {VERSION}`")
        if "shaders" in top:
            self.add_routines(top.pop("shaders"))
        if not top:
            self.fail(root.line, "the key 'ops' is missing")
        ops: dict[str, Op] = {}
        rows: dict[str, Node] = {}
        owners: dict[object, str] = {}
        for section, entries in top.items():
            self.op = ""
            for name, row in self.mapping(entries).items():
                self.op, rows[name] = name, row
                if self.primitives is not None and section == "primitives":
                    self.primitives[name] = self.primitive(row)
                    continue
                op = ops[name] = self.row(row) if section == "ops" else self.reduction(row, section == "scans")
                for label in (op.name, *op.aliases, *([] if op.number is None else [op.number])):
                    if label in owners:
                        self.fail(row.key_line, f"{label!r} already belongs to {owners[label]!r}")
                    owners[label] = op.name
                self.visible.update(by_any_name([op] if section == "ops" else []))
        self.check_calls(ops, rows)
        return ops

    def add_routines(self, node: Node) -> None:
        if self.glsl is None or len(self.glsl) > MAX_BYTES:
            self.fail(node.line, f"`shaders` must name a GLSL file of at most {MAX_BYTES} bytes")
        label = (Path(self.file).parent / self.text(node)).as_posix().replace('"', "'")
        self.own_routines = shaders.library().add_users_file(label, self.glsl.decode("utf-8-sig", "replace"))
        self.routines = {*self.routines, *self.own_routines, *self.own_routines.values()}

    def row(self, row: Node) -> Op:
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

    def dtype(self, node: Node) -> DType:
        dtypes = self.dtypes(node)
        return dtypes[0] if len(dtypes) == 1 else self.fail(node.line, "expected one dtype")

    def by_dtype(
        self, node: Node, dtypes: Collection[DType], read: Callable[[Node], T], partial: bool = False
    ) -> dict[DType, T]:
        """One value for all of `dtypes`, or a mapping from dtypes and groups that covers each once."""
        if not isinstance(node.value, dict):
            return dict.fromkeys(dtypes, read(node))
        values: dict[DType, T] = {}
        for key, entry in node.value.items():
            covered = [dtype for dtype in self.dtypes(Node(key, entry.key_line)) if dtype in dtypes]
            if not covered or any(dtype in values for dtype in covered):
                self.fail(entry.key_line, f"{key!r} must cover dtypes of the op that no other key covers")
            values.update(dict.fromkeys(covered, read(entry)))
        if not partial and (missing := [dtype.name for dtype in dtypes if dtype not in values]):
            self.fail(node.key_line, f"nothing is given for {', '.join(missing)}")
        return {dtype: values[dtype] for dtype in dtypes if dtype in values}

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

    def dtypes(self, node: Node) -> tuple[DType, ...]:
        chosen: set[DType] = set()
        for item in self.items(node):
            for name in map(str.strip, self.text(item).split(",")):
                try:
                    chosen.update(GROUPS.get(name.lower()) or [to_dtype(name.lower())])
                except TypeError:
                    self.fail(item.line, f"unknown dtype {name!r}; use {', '.join(GROUPS)}")
        return tuple(dtype for dtype in ALL_DTYPES if dtype in chosen)

    def fields(self, node: Node, required: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Node]:
        fields, known = self.mapping(node), required + optional
        for key, entry in fields.items():
            if key not in known:
                hint = suggestion(key, known) or f"; the keys are {', '.join(known)}"
                self.fail(entry.key_line, f"unknown key {key!r}{hint}")
        for key in required:
            if key not in fields:
                self.fail(node.key_line or node.line, f"the key {key!r} is missing")
        return fields

    def mapping(self, node: Node) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            self.fail(node.line, "expected `key: value` entries")
        return node.value

    def items(self, node: Node) -> list[Node]:
        return node.value if isinstance(node.value, list) else [node]

    def text(self, node: Node) -> str:
        if not isinstance(node.value, str):
            self.fail(node.line, "expected text, not a list or a mapping")
        return node.value

    def name(self, node: Node) -> str:
        name = self.text(node)
        if problem := name_problem(name):
            self.fail(node.line, problem)
        return name

    def names(self, node: Node) -> tuple[str, ...]:
        return tuple(self.name(item) for item in self.items(node))

    def example(self, node: Node) -> Example | None:
        parts = [part.strip() for part in re.split("(->|≈)", " ".join(self.text(node).split()))]
        if len(parts) != 3 or not all(parts):
            self.fail(node.line, 'expected arguments, then -> or ≈, then the result, as in "[1, -2] -> [-1, 2]"')
        return Example(parts[0], parts[2], is_rounded=parts[1] == "≈")

    def number(self, node: Node) -> int | None:
        if not re.fullmatch("[0-9]{1,5}", self.text(node)):
            self.fail(node.line, f"expected a whole number below 100000, not {node.value!r}")
        return int(self.text(node))

    def real(self, node: Node) -> float:
        text = re.sub(r"\.(?=inf$|nan$)", "", self.text(node).lower())  # YAML spells them .inf and .nan.
        if text in ("true", "false"):
            return text == "true"
        try:
            return int(text) if re.fullmatch(r"[-+]?[0-9]+", text) else float(text)
        except ValueError:
            self.fail(node.line, f"expected a number, not {node.value!r}")

    def interval(self, node: Node) -> tuple[float, float]:
        ends = [self.real(item) for item in self.items(node)]
        if len(ends) != 2 or not ends[0] < ends[1]:
            self.fail(node.line, "expected [low, high]")
        return ends[0], ends[1]
