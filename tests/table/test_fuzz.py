"""Any text is either read or refused with a clear error, by the expression parser and by the table loader."""

import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import krnl
from krnl import _table
from krnl._codegen.elementwise import op_function
from krnl._table import yaml_nodes
from krnl._table.expression import MAX_CHARACTERS, MAX_DEPTH, ExpressionError, evaluate_on_host, parse
from krnl._table.op import Reduction

TABLE = """\
version: 1
ops:
  blend:
    doc: "Mixes two arrays."
    number: 7
    aliases: [mix]
    dtypes: [int, float]
    inputs: [x, y]
    params: {a: 0.5, n: {dtype: i32, default: 2}}
    promotes: {bool: never}
    requires: n >= 0
    expr:
      float: |
        t = x * a
        t + exp(y) if t > 0 else y
      int: x + (y << 1)
    ulp: 2
    ulp_of: [x]
    sample: [-1, 1]
  twice:
    dtypes: float
    expr: mix(x, x, a=2)
reductions:
  spread:
    dtypes: [float]
    state: [low, high]
    identity: inf, -inf
    map: x, x
    combine: minimum(low1, low2), maximum(high1, high2)
    finish: high - low
    empty: 0
  reach: {like: spread, finish: high}
scans:
  running: {dtypes: int, identity: 0, combine: total1 + total2}
"""
ATOMS = ["x", "y", "n", "0", "1", "-1", "2.5", "1e400", "1e-400", "inf", "nan", "True", "9" * 20, "9" * 300]
BINARY = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", "==", ">=", "and", "or"]
JUNK = [
    *"()[]{},:.=@#'\"`\\\t\n\r\f\0\xa0\u2028\ufeff\ud800é-|>&*!%? ",
    "lambda",
    "if",
    "else",
    "1j",
    "0x" + "f" * 4000,
]
WORDS = sorted({*re.findall(r"\w+", TABLE), "---", "...", "optional", "required", "bool", "f64", "half", "[]", "{}"})

expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(BINARY), inner),
        st.builds("({} {})".format, st.sampled_from(["-", "+", "~", "not"]), inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("{}({})".format, st.sampled_from(["exp", "abs", "popcount", "isnan", "shaders.exp"]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["powi", "maximum", "leaky_relu", "logit"]), inner, inner),
    ),
    max_leaves=8,
)


@st.composite
def damaged(draw, texts, pieces):
    tokens = re.findall(r"\w+|\W", draw(texts))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(tokens)))
        tokens[at : at + draw(st.integers(0, 2))] = draw(st.lists(pieces, max_size=2))
    return "".join(tokens)


def refusal(call, *kinds):
    """The message of the error, if any, which may only be of these kinds."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", SyntaxWarning)
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            call()
        except kinds as error:
            return str(error)
    return None


def load(path, text):
    path.write_bytes(text.encode(errors="surrogatepass"))
    return _table.load(path, _table.builtin().values())


@settings(max_examples=400)
@given(damaged(expressions, st.sampled_from(ATOMS + BINARY + JUNK)) | st.text(max_size=30))
def test_any_text_is_parsed_and_computed_or_refused(text):
    def compute():
        evaluate_on_host(parse(text, "xyn"), {"x": 1.5, "y": np.float32(-2), "n": 3})

    assert refusal(compute, ExpressionError) != ""


@settings(max_examples=300)
@given(expressions, st.sampled_from(["bool", "u8", "i32", "i64", "bf16", "f32", "f64"]))
def test_any_expression_becomes_a_kernel_or_is_refused(text, dtype):
    def generate():
        krnl.Problem({"x": dtype, "y": "f32"}, operation=text, params={"n": "i32"})

    assert refusal(generate, TypeError, ValueError) != ""


@pytest.mark.slow
@settings(max_examples=400)
@given(damaged(st.just(TABLE), st.sampled_from(WORDS + ATOMS + JUNK)))
def test_any_table_is_read_or_refused_with_its_line(tmp_path, text):
    ops = {}
    message = refusal(lambda: ops.update(load(tmp_path / "t.yaml", text)), _table.TableError)
    assert message is None or re.match(r".*t\.yaml:\d+: \S", message)
    for op in (op for op in ops.values() if not isinstance(op, Reduction)):

        def generate(op=op):
            op_function(op, op.loop([op.dtypes[-1]] * len(op.inputs)))

        assert op.signature.parameters
        assert refusal(generate, TypeError, ValueError, krnl.CompileError) != ""


@given(st.binary(max_size=40) | st.binary(max_size=20).map(b"\xff\xfe".__add__))
def test_any_bytes_are_read_or_refused(data):
    assert refusal(lambda: yaml_nodes.read(data), yaml_nodes.YamlError) != ""


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("    number", "\tnumber", 5, "tab"),
        ("    ulp: 2", "  \tulp: 2", 17, "tab"),
        ("    expr: mix", "\texpr: mix", 22, "tab"),
        ("    number", "\xa0\xa0\xa0\xa0number", 5, "no-break space"),
        ("  blend", "\xa0\xa0blend", 3, "no-break space"),
        ("number: 7", "number:\xa07", 5, "no-break space"),
        ("version: 1", "version:\xa01", 1, "no-break space"),
        ("dtypes: float", "dtypes:\xa0float", 21, "no-break space"),
        ("version", "```yaml\nversion", 1, "backtick"),
        ("mix(x, x, a=2)", "`x`", 22, "backtick"),
        ("Mixes two", "é" * 200 + "\x07", 4, "control character"),
    ],
)
def test_a_stray_character_is_named(tmp_path, old, new, line, cause):
    with pytest.raises(ValueError, match=f"t.yaml:{line}: .*{cause}"):
        load(tmp_path / "t.yaml", TABLE.replace(old, new))


def test_such_characters_are_fine_within_text(tmp_path):
    doc = "10\xa0kg of `x`\tand y"
    assert load(tmp_path / "t.yaml", TABLE.replace('"Mixes two arrays."', doc))["blend"].doc == doc


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x" + " " * MAX_CHARACTERS, "10000 characters"),
        ("-" * (MAX_DEPTH + 1) + "x", "100 deep"),
        ("0x" + "f" * 256, "1023 bits"),
    ],
    ids=["length", "depth", "integer"],
)
def test_the_limits_of_an_expression_are_stated(text, message):
    with pytest.raises(ValueError, match=message):
        krnl.Problem({"x": "f32"}, operation=text)


@pytest.mark.parametrize(
    ("text", "message"),
    [("#" * (_table.MAX_BYTES + 1), "1048576 bytes"), ("[" * 20 + "]" * 20, "8 deep"), ("[" * 500_000, "deep|depth")],
    ids=["size", "depth", "abyss"],
)
def test_the_limits_of_a_table_are_stated(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "t.yaml", text)


def test_host_conditions_end():
    nested = "x"
    for _ in range(60):
        nested = f"(0 < {nested} < 2)"
    assert evaluate_on_host(parse(nested, "x"), {"x": 1})
    with np.errstate(over="ignore"):
        assert evaluate_on_host(parse(f"{'9' * 20} ** {'9' * 20}", ()), {}) == np.inf
