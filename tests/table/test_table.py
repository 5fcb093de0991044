import textwrap

import pytest

from krnl import _table
from krnl._base.dtypes import BF16, F16, I8
from krnl._table.expression import ExpressionError, parse

GOOD = """\
version: 1
ops:
  first:
    dtypes: [f32]
    expr: x
  second:
    dtypes: [half, I8]
    params: {gain: 1e-5}
    expr: |
      scaled = x * gain
      first(scaled)
"""


def load(tmp_path, text):
    path = tmp_path / "my.yaml"
    path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    return _table.load(path)


@pytest.mark.parametrize("saved", [GOOD, "\ufeff" + GOOD, GOOD.replace("\n", "\r\n"), GOOD.encode("utf-16")])
def test_a_row_is_read(tmp_path, saved):
    op = load(tmp_path, saved)["second"]
    assert op.dtypes == (I8, F16, BF16)
    assert str(op.signature) == "(x, gain=1e-05)"


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("params:", "parms:", 8, "unknown key 'parms'; did you mean 'params'"),
        ("    expr: |", "    dtypes: [f32]\n    expr: |", 9, "duplicate key 'dtypes', first on line 7"),
        ("  first:", "  second:", 6, "duplicate key 'second'"),
        ("[half, I8]", "[half, f24]", 7, "unknown dtype 'f24'"),
        ("[half, I8]", "[]", 6, "at least one dtype"),
        ("    dtypes: [half, I8]\n", "", 6, "'dtypes' is missing"),
        ("x * gain", "x * * gain", 10, "invalid syntax"),
        ("x * gain", "x * gian", 10, "`gian`: unknown name"),
        ("x * gain", "x.size", 10, "not part of the expression language"),
        ("x * gain", "__import__('os')", 10, "not part of the expression language"),
        ("first(scaled)", "frist(scaled)", 11, "unknown function 'frist'; did you mean 'first'"),
        ("first(scaled)", "first(scaled, 2)", 11, "too many positional arguments"),
        ("first(scaled)", "shaders.expp(scaled)", 11, "no routine 'expp'"),
        ("first(scaled)", "shaders.exp(scaled, 2)", 11, "does not take 2 arguments"),
        ("first(scaled)", "second(scaled)", 6, "calls itself"),
        ("first(scaled)", "y = scaled", 11, "last line must be the result"),
        ("1e-5", "small", 8, "expected a number"),
        ("gain: 1e-5", "gain: 1, out: 2", 8, "'out' is reserved"),
        ("gain: 1e-5", "gain: 1, x: 2", 6, "different names"),
        ("gain: 1e-5", "gain: 1, bias: required", 8, "must come before"),
        ("gain: 1e-5", "gain: !!python/object:os.system x", 8, "tags are not supported"),
        ("    params:", "    aliases: [first]\n    params:", 6, "already belongs to 'first'"),
        ("    params:", "    ulp: {f16: 1}\n    params:", 8, "nothing is given for bf16"),
    ],
)
def test_a_mistake_names_file_line_and_op(tmp_path, old, new, line, message):
    with pytest.raises(ValueError, match=rf"my\.yaml:{line}: op 'second': .*{message}"):
        load(tmp_path, GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: the file must hold one YAML document"),
        (GOOD.replace("version: 1", "version: 2"), "1: this krnl reads tables of `version: 1`"),
        (GOOD.replace("version: 1", "colour: red"), "1: unknown key 'colour'"),
        (GOOD.replace("[f32]", "[f32"), r"\d: .*not valid YAML"),
        (GOOD.replace("first:", "fir st:"), "3: .*is not a name"),
        ("version: 1\nops: " + "[" * 50_000, "2: .*nesting"),
        ("#" * 2**21, "1: a table may have"),
        (b"version: 1\n# \xe9\n", "2: this is not UTF-8"),
    ],
    ids=range(8),
)
def test_a_broken_file_names_its_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=rf"my\.yaml:{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize("text", ["x" + "+x" * 200, "(" * 4000 + "x" + ")" * 4000, "-" * 9000 + "x", "x+" * 6000, "\0"])
def test_a_monstrous_expression_is_refused(text):
    with pytest.raises(ExpressionError):
        parse(text, ["x"])
