"""All that a release offered is still there, and takes every call that it took."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.special

import krnl
from krnl import _cli
from tests.support.public import dispatches, raised, reachable

Parameter = inspect.Parameter
TEXT = (Path(__file__).parent / "released" / "names.txt").read_text(encoding="utf-8")
SECTIONS = {title: body.splitlines() for title, body in re.findall(r"^\[(.*)\]\n((?:.+\n)+)", TEXT, re.MULTILINE)}
OWNERS = [title for title in SECTIONS if title.startswith(("krnl", "type("))]


def entries(title):
    for line in SECTIONS[title]:
        names, _, what = line.partition(": ")
        yield from ((name, what) for name in names.split())


def parsed(signature):
    return list(inspect.signature(eval(f"lambda {signature[1:-1]}: 0")).parameters.values())


def binds_alike(old, new):
    """Whether every call that fits the old parameters fits the new ones, with the same meaning."""
    unmatched = {parameter.name: parameter for parameter in new}
    for at, was in enumerate(old):
        if was.kind is Parameter.KEYWORD_ONLY:
            now, kinds = unmatched.get(was.name), (was.kind, Parameter.POSITIONAL_OR_KEYWORD)
        elif was.kind is Parameter.VAR_KEYWORD:
            now, kinds = new[-1] if new else None, (was.kind,)
        else:
            now = new[at] if at < len(new) else None
            kinds = (
                (was.kind, Parameter.POSITIONAL_OR_KEYWORD) if was.kind is Parameter.POSITIONAL_ONLY else (was.kind,)
            )
        if now is None or now.kind not in kinds or (was.kind is was.POSITIONAL_OR_KEYWORD and now.name != was.name):
            return False
        if was.default is not was.empty and repr(now.default) != repr(was.default):
            return False
        del unmatched[now.name]
    return all(x.default is not x.empty or x.kind in (x.VAR_POSITIONAL, x.VAR_KEYWORD) for x in unmatched.values())


def holds(owner, name, what):
    if what == "members":
        name, value = name.split("=")
        return name in owner.__members__ and owner[name] == int(value)
    if name in getattr(owner, "__dataclass_fields__", ()):
        return what == "attribute"
    if not hasattr(owner, name):
        return False
    value = getattr(owner, name)
    if what == "attribute":
        return not inspect.isroutine(value)
    if what == "settable":
        return value.fset is not None
    if what == "dtype":
        return isinstance(value, np.dtype) and value.name == name
    if what.startswith("= "):
        return repr(value) == what[2:]
    is_class = isinstance(owner, type)
    takes_self = is_class and not isinstance(inspect.getattr_static(owner, name), classmethod | staticmethod)
    # Every class finds some special methods in `object` or `type`.
    is_stand_in = is_class and not any(name in vars(base) for base in owner.__mro__[:-1])
    return not is_stand_in and binds_alike(parsed(what), [*inspect.signature(value).parameters.values()][takes_self:])


@pytest.mark.parametrize("title", OWNERS)
def test_names_and_signatures(full_device, title):
    owner = eval(title, reachable(full_device))
    assert [(name, what) for name, what in entries(title) if not holds(owner, name, what)] == []
    if inspect.ismodule(owner):
        assert {name for name, _ in entries(title)} - set(owner.__all__) <= {"dask", "__version__"}


@pytest.mark.parametrize(
    ("new", "is_alike"),
    [
        ("(x, /, axis=0, *, out=None)", True),
        ("(array, axis=0, out=None, more=1, *rest, also=2, **options)", True),
        ("(x, /, dim=0, *, out=None)", False),
        ("(x, /, axis=-1, *, out=None)", False),
        ("(x, /, axis=False, *, out=None)", False),
        ("(x, /, axis, *, out=None)", False),
        ("(x, axis=0, /, *, out=None)", False),
        ("(x, /, *, axis=0, out=None)", False),
        ("(x, /, more=1, axis=0, *, out=None)", False),
        ("(x, /, axis=0, *, out=None, more)", False),
        ("(x, /, axis=0)", False),
        ("(*arguments, **keywords)", False),
    ],
)
def test_a_changed_signature_would_be_seen(new, is_alike):
    assert binds_alike(parsed("(x, /, axis=0, *, out=None)"), parsed(new)) == is_alike


def test_other_changes_would_be_seen():
    assert not holds(krnl, "nonesuch", "attribute")
    assert not holds(krnl.Array, "copy", "attribute")
    assert not holds(krnl.Array, "shape", "settable")
    assert not holds(krnl.Device, "__eq__", "(other, /)")
    assert not holds(krnl.ScalarType, "U8=2", "members")
    assert not holds(krnl.array_api, "pi", "= 3.14")


def test_base_classes(full_device):
    scope = reachable(full_device)
    for line in SECTIONS["bases"]:
        kind, bases = line.split(": ")
        assert all(issubclass(eval(kind, scope), base) for base in eval(f"[{bases}]", scope)), line


def test_numpys_functions_dispatch(full_device):
    x = krnl.ones(1)

    def is_refused(name):
        # No function takes this keyword, so one that krnl has is refused for its arguments instead.
        error = raised(x.__array_function__, getattr(np, name), (krnl.Array,), (), {"nonesuch": 0})
        return re.search(r"cannot run numpy\S* on the device", str(error))

    assert is_refused("busday_count")
    assert [name for name, _ in entries("numpy functions") if is_refused(name)] == []


@pytest.mark.parametrize("module", [np, scipy.special], ids=lambda module: module.__name__)
def test_ufuncs_dispatch(full_device, module):
    assert not dispatches(np.isnat, "__call__")
    pinned = entries(f"{module.__name__} ufuncs")
    assert [(name, method) for name, method in pinned if not dispatches(getattr(module, name), method)] == []


@pytest.mark.parametrize("line", SECTIONS["commands"])
def test_commands_and_flags(line, capsys):
    if line.startswith("--"):
        with pytest.raises(SystemExit, match=r"^0$"):
            _cli.main([line])
        assert "krnl" in capsys.readouterr().out
    else:
        assert _cli._parser().parse_args(line.split()).run


def test_environment_variables(monkeypatch):
    for name, _ in entries("variables that choose"):
        with monkeypatch.context() as patch:
            patch.setenv(name, "nonesuch")
            assert "nonesuch" in str(raised(krnl.Device)), name
    source = "".join(path.read_text(encoding="utf-8") for path in Path(krnl.__file__).parent.rglob("*.py"))
    assert [name for name, _ in entries("other variables") if f'"{name}"' not in source] == []
