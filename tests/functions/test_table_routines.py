"""Users' tables that call routines from a GLSL file beside them."""

import pickle

import numpy as np
import pytest

import krnl
from tests.support import assert_same

TABLE = """
version: 1
shaders: mine.glsl
ops:
  power: {dtypes: [half, f32, f64], expr: "shaders.power(x, 3)", derivative: "3 * shaders.power(x, 2)"}
  bump: {dtypes: [f32], expr: shaders.exp(x) + exp(x)}
reductions:
  sum_of_cubes: {dtypes: [f32], map: "shaders.power(x, 3)", identity: 0, combine: total1 + total2}
"""
# `scale`, `evaluate` and `exp_f32` are names in krnl's GLSL too.
GLSL = """#include "math/f32/roots.glsl"
#define FIRST 1.0
const float scale = FIRST;
float evaluate(float x, int n) {
    float result = scale;
    for (int i = 0; i < n; i++) result *= x;
    return result;
}
float power_f32(const float x, in int n) { return evaluate(vec2(x).x, n); }
float exp_f32(float x) { return sqrt_f32(x + 4.0); }
"""


def load(folder, glsl=GLSL, table=TABLE):
    folder.mkdir(exist_ok=True)
    (folder / "mine.glsl").write_text(glsl, "utf-8")
    (folder / "mine.yaml").write_text(table)
    return krnl.load_ops(folder / "mine.yaml")


@pytest.mark.slow
def test_routines(full_device, tmp_path):
    mine, x = load(tmp_path), np.float32([1, 2, -3])
    assert_same(mine.power(x.astype("f2")), x.astype("f2") ** 3)
    assert mine.sum_of_cubes(x).item() == -18
    assert mine.bump(np.float32(0)).item() == 3
    assert_same(krnl.grad(lambda x: mine.power(x).sum())(krnl.asarray(x)), 3 * x**2)
    with pytest.raises(krnl.CompileError, match=" power is not defined for float64"):
        mine.power([1.0])


def test_an_edited_file_is_read_again_and_both_versions_fuse(full_device, tmp_path):
    first, second = load(tmp_path), load(tmp_path, GLSL.replace("FIRST 1.0", "FIRST 10.0"))
    assert krnl.fuse(lambda x: first.power(x) + second.power(x))(krnl.full(1, 2, "f32")).item() == 88


def test_a_pickle_carries_the_routines(full_device, tmp_path):
    data = pickle.dumps(load(tmp_path).power)
    (tmp_path / "mine.glsl").unlink()
    assert GLSL.encode() in data
    assert pickle.loads(data)(np.float16([2])).item() == 8


@pytest.mark.parametrize(
    "start",
    [
        "float\npower_f32 (",
        "  highp float\tpower_f32(",
        "float power_f32(const float, int);\n// a\fb\u2028c\nfloat power_f32(",
    ],
)
def test_a_routine_is_found_however_it_is_laid_out(full_device, tmp_path, start):
    assert load(tmp_path, GLSL.replace("float power_f32(", start)).power(np.float32(2)).item() == 8


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp932"])
def test_another_encoding_is_named(tmp_path, encoding):
    """In Shift JIS this comment ends in a backslash, which would swallow the next line."""
    load(tmp_path)
    (tmp_path / "mine.glsl").write_text(GLSL + "// 表\n" * (encoding == "cp932"), encoding)
    with pytest.raises((ValueError, krnl.CompileError), match=r"mine\.glsl.* UTF-8"):
        krnl.load_ops(tmp_path / "mine.yaml")


def test_a_compile_error_shows_the_line(full_device, tmp_path):
    with pytest.raises(krnl.CompileError, match=r"mine.glsl:5: 'z'.*\n +float result = scale \+ z;"):
        load(tmp_path, GLSL.replace("= scale;", "= scale + z;")).power(np.float32(1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mine.glsl", "other.glsl", "mine.yaml:3: `shaders` must name a GLSL file"),
        ("mine.glsl", "[a, b]", "mine.yaml:3: expected text"),
        ("power(x, 2)", "powr(x, 2)", "no routine 'powr', .* powr_f32; did you mean 'power'"),
        ("power(x, 2)", "power(x)", "the routine 'power' does not take 1 arguments"),
        ("float power_f32", "vec3 power_f32", ": power_f32 must take and return"),
    ],
)
def test_mistakes(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, GLSL.replace(old, new), TABLE.replace(old, new))


@pytest.mark.parametrize("code", ["double d;", "float f = float(1.0lf);", "shared float s;", "#extension all : warn"])
def test_what_not_every_device_runs_is_refused(tmp_path, code):
    load(tmp_path, f"{GLSL}// {code}")
    with pytest.raises(krnl.CompileError, match="run on any device"):
        load(tmp_path, GLSL + code)


def test_a_name_may_also_be_a_field(full_device, tmp_path):
    glsl = GLSL.replace("float result = scale;", "float result = Factor(scale).scale;")
    mine = load(tmp_path, f"#version 450\nstruct Factor {{ float scale; }};\n{glsl}")
    assert mine.power(np.float32(2)).item() == 8
