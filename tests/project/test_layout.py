"""Imports lead one way through the package, so that its folders tell its architecture."""

import ast
import graphlib
from importlib.util import resolve_name
from typing import NamedTuple

import pytest

from tests.support import ROOT

# From the bottom up. A module imports only from its own layer and from those before it.
LAYERS = [
    "_base",
    "_table",
    "_codegen",
    "_runtime",
    "_launch",
    "_core",
    "_primitives",
    "_transforms",
    "_functions",
    "_interop",
    "public",
    "_cli",
    "__main__",
]
# The private modules outside any folder. They serve the public ones, and are in their layer.
LOOSE = {"_api", "_old_names", "_pickling"}
# The runtime takes SPIR-V, and knows no generator.
FORBIDDEN = {("_runtime", "_codegen"), ("_runtime", "_table")}


class Import(NamedTuple):
    source: str
    target: str
    line: int
    is_for_types: bool

    def __str__(self):
        return f"{self.source}:{self.line} imports {self.target}"


def modules_in(folder):
    paths = sorted((ROOT / folder).rglob("*.py"))
    return {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in paths}


def names_imported(node, package):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        return [f"{module}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).endswith(("import_module", "__import__")):
        name = node.args[0]
        if isinstance(name, ast.JoinedStr):  # Its constant start names a package.
            name = name.values[0]
        if isinstance(name, ast.Constant):
            return [resolve_name(name.value, package).rstrip(".")]
    return []


def imports_of(source, text, modules):
    """Every import of one of `modules`, wherever in the text it stands."""
    package = source if modules[source].name == "__init__.py" else source.rpartition(".")[0]
    nodes = list(ast.walk(ast.parse(text)))
    guards = [node for node in nodes if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")]
    for_types = {node for guard in guards for statement in guard.body for node in ast.walk(statement)}
    for node in nodes:
        targets = set()
        for name in names_imported(node, package):
            while name and name not in modules:
                name = name.rpartition(".")[0]
            targets.add(name)
        yield from (Import(source, target, node.lineno, node in for_types) for target in sorted(targets - {"", source}))


def imports_among(modules):
    return [x for name, path in modules.items() for x in imports_of(name, path.read_text(encoding="utf-8"), modules)]


def layer(module):
    top = module.removeprefix("krnl").removeprefix(".").partition(".")[0]
    return top if top.startswith("_") and top not in LOOSE else "public"


def is_out_of_order(found):
    source, target = layer(found.source), layer(found.target)
    return LAYERS.index(target) > LAYERS.index(source) or (source, target) in FORBIDDEN


def a_cycle(imports):
    """Annotations may name each other within a folder."""
    order = graphlib.TopologicalSorter()
    for found in imports:
        if not (found.is_for_types and MODULES[found.source].parent == MODULES[found.target].parent):
            order.add(found.source, found.target)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


MODULES = modules_in("krnl")
IMPORTS = imports_among(MODULES)


def test_every_import_leads_down():
    wrong = [str(found) for found in IMPORTS if is_out_of_order(found)]
    assert not wrong, "\n".join(wrong)


def test_no_modules_import_each_other():
    cycle = a_cycle(IMPORTS)
    assert not cycle, " imports ".join(cycle)


def test_private_modules_are_in_the_layers_folders():
    assert {path.stem for path in (ROOT / "krnl").glob("_*.py")} - {"__init__", "__main__"} == LOOSE
    assert len(LOOSE) <= 4
    assert set(map(layer, MODULES)) == set(LAYERS)


def test_no_test_file_is_imported():
    imports = imports_among(modules_in("tests"))
    assert any(found.target == "tests.support" for found in imports)
    assert [str(found) for found in imports if found.target.rpartition(".")[2].startswith("test_")] == []


@pytest.mark.parametrize(
    "text",
    [
        "import krnl",
        "from .. import _core",
        "from krnl._core.array import Array",
        "from .._codegen import compiler",
        "from .._table import builtin",
        "def f():\n from .._core import array",
        "if TYPE_CHECKING:\n from .._core.array import Array",
        "importlib.import_module('krnl._core.array')",
        "import_module('.._core', __package__)",
        "import_module(f'krnl._core.{name}')",
    ],
)
def test_a_wrong_import_would_be_seen(text):
    assert [is_out_of_order(found) for found in imports_of("krnl._runtime.pool", text, MODULES)] == [True]


def test_a_cycle_would_be_seen():
    there = Import("krnl._runtime.pool", "krnl._runtime.stream", 1, False)
    assert a_cycle([there, Import(there.target, there.source, 1, False)])
    assert not a_cycle([there, Import(there.target, there.source, 1, True)])
