"""RawKernel: users' own GLSL."""

import pickle

import numpy as np
import pytest

import krnl
from krnl._table import glsl_names, shaders
from tests.support import assert_same

# Every way to name an element, beside text that only looks like one. `scale` and `launch` are names in krnl's GLSL too.
TRICKY = """
#define AT(array, i) array[i]
// x[0] and y[ are not indexed here, /* nor x[1] here. */
struct Launch { uint x[2]; };
uint i = gl_GlobalInvocationID.x;
uint launch(uint x[2]) { return x[1]; }
void twice(inout uint value) { value *= 2; }
void main() {
    if (i >= x.length()) return;
    Launch own = Launch(uint[](5, 7));
    y [ /* ] */ i] += AT(x, x[int(i)] % x.length()) + launch(own.x) * own.x[0] + scale;
    twice(y[i]);
    atomicAdd(counts[x[i] % counts.length()], 1);
}
"""
tricky = krnl.RawKernel(TRICKY, {"x": "u32"}, {"y": "u32", "counts": "i32"}, {"scale": "u32"}, workgroup=(32,))
axpy = krnl.RawKernel(
    "void main() { uint i = gl_GlobalInvocationID.x; if (i < x.length()) y[i] += a * x[i]; }",
    inputs={"x": "f32"},
    outputs={"y": "f32"},
    params={"a": "f32"},
)


def tricky_reference(x, y, counts, scale):
    y[: len(x)] = 2 * (y[: len(x)] + x[x % len(x)] + 35 + scale)
    np.add.at(counts, x % len(counts), 1)


def tricky_arrays():
    random = np.random.default_rng(0)
    return [random.integers(0, 1000, size).astype(dtype) for size, dtype in [(200, "u4"), (200, "u4"), (30, "i4")]]


def run(source, y=None, device=None, **keywords):
    y = krnl.zeros(4, "f32", device) if y is None else y
    krnl.RawKernel(source, outputs={"y": y.dtype}, **keywords)(y, grid=1)
    return y.tolist()


@pytest.mark.parametrize("fuse", [lambda f: f, krnl.fuse], ids=["eager", "fused"])
@pytest.mark.parametrize("part", [slice(None), slice(3, -2), slice(21, 28)])
def test_every_access_gets_its_offset(device, fuse, part):
    wanted = tricky_arrays()
    arrays = [krnl.asarray(x) for x in wanted]
    call = fuse(lambda x, y, counts, scale: tricky(x[part], y[part], counts[part], scale=scale, grid=(7,)))
    for scale in (3, 4):
        call(*arrays, scale)
        tricky_reference(*(x[part] for x in wanted), scale)
    for got, expected in zip(arrays, wanted, strict=True):
        assert_same(got, expected)


def test_grids_and_workgroups_of_three_axes(tiny_device):
    """The grid is longer than the device's, which launches a few groups more."""
    source = """
    shared uint ids[gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z];
    void main() {
        uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
        ids[gl_LocalInvocationIndex] = gl_LocalInvocationID.y + 10 * gl_WorkGroupID.z;
        barrier();
        uint mirrored = ids[ids.length() - 1 - gl_LocalInvocationIndex];
        atomicAdd(y[(at.z * size.y + at.y) * size.x + at.x], 100 * at.x + mirrored);
    }"""
    y = krnl.zeros((5, 3, 10), "u32")
    krnl.RawKernel(source, outputs={"y": "u32"}, workgroup=(2, 3, 2))(y[:4], grid=(5, 1, 2))
    k, j, i = np.indices((5, 3, 10))
    assert_same(y, ((100 * i + 2 - j + 10 * (k // 2)) * (k < 4)).astype("u4"))


def test_parameters_of_every_dtype_and_more_than_fit_in_push_constants(shared_devices):
    values = {"bool": True, "i32": -3, "u32": 2**32 - 1, "f32": 1.5, "i64": -2, "u64": 2**40, "f64": 0.1, "c64": 2j}
    values["c128"] = 1 + 0.25j
    more = {f"n{at}": at for at in range(20)}
    source = """void main() {
        y[0] = float(p_bool) + p_i32 / 2.0 + (p_u32 >> 31) + p_f32 + int(p_i64.x) + p_u64.y + p_c64.y + n19;
        z[1] = c128(p_f64, p_c128.y);
        z[0].y = z[1].x;
    }"""
    params = {f"p_{name}": name for name in values} | dict.fromkeys(more, "i32")
    with shared_devices["minimal"]:
        y, z = krnl.zeros(1, "f32"), krnl.zeros(3, "c128")
        krnl.RawKernel(source, None, {"y": "f32", "z": "c128"}, params, 1)(y, z[1:], *values.values(), **more, grid=1)
    assert (y.tolist(), z.tolist()) == ([277], [0, 0.1j, 0.1 + 0.25j])


@pytest.mark.slow
def test_routines_leave_the_user_every_other_name(device):
    files = [file for file in shaders.library().files if file.startswith("math/")] if device.profile == "full" else []
    includes = "".join(f'#include "{file}"\n' for file in files)
    source = f"""{includes}
      #include "math/f64/exp.glsl"  // The same again.
    #include "math/f32/exp.glsl"
    #define NAN 2.0
    struct pair {{ float add; }};
    float scale(float v) {{ return pair(v * NAN).add; }}
    void main() {{ y[0] = exp_f64(f64_from_f32(scale(0.5))); y[1] = F64(0.1); y[2] = f64_from_f32(exp_f32(80.0)); }}"""
    got = run(source, krnl.zeros(3), workgroup=1)
    assert abs(got[0] - np.e) <= 2 * np.spacing(np.e)
    assert got[1] == 0.1
    assert got[2] == krnl.exp(np.float32(80)).item()


def test_a_source_as_an_editor_saved_it(full_device):
    source = '\ufeff#version 450 core\n/* Not this:\n#include "old.glsl" */\nvoid main() { y[1] = 2; }'
    assert run(source, workgroup=1) == [0, 2, 0, 0]


def test_a_profile_tells_kernels_apart(full_device):
    x, y, counts = map(krnl.asarray, tricky_arrays())
    with krnl.profile() as profile:
        tricky(x, y, counts, 1, grid=7)
        axpy(x.view("f32")[:0], y.view("f32"), 1, grid=1)
    assert {kernel.name for kernel in profile.kernels} == {"raw_x_to_y_counts", "raw_x_to_y"}


def test_an_input_may_be_a_traced_number(full_device):
    y, counts = krnl.zeros(1, "f32"), krnl.zeros(1, "i32")
    step = krnl.fuse(lambda y, number: axpy(number, y, 2, grid=1))
    tally = krnl.fuse(lambda counts, number: tricky(number, krnl.empty(1, "u32"), counts, 0, grid=1))
    for number in (1.0, 3.0):
        step(y, number)
        tally(counts, number)
    assert (y.item(), counts.item()) == (8, 2)
    with pytest.raises(ValueError, match="cannot hold these numbers exactly"):
        tally(counts, 2.5)


def test_declared_names():
    text = """#define TWO(a) \\
        float no;
    const float[2] A = float[](1, B), C[1] = {1};  // float no;
    struct S { int no; } s;
    float[2] f(float no) { float no; }
    layout(local_size_x = 1) in;"""
    assert glsl_names.declared(text) == {"TWO", "A", "C", "S", "s", "f"}


@pytest.mark.parametrize("fuse", [lambda f: f, krnl.fuse], ids=["eager", "fused"])
def test_inputs_are_any_view_and_keep_their_values_from_before(full_device, fuse):
    def update(x, y):
        axpy(x.T, y, 2, grid=5)
        axpy(krnl.broadcast_to(x[0, 1], (300,)), y, 1, grid=5)
        axpy(y[:-1], y[1:], 1, grid=5)
        axpy(y, y, 1, grid=5)
        axpy(x[:0], y, 1, grid=1)
        axpy(x, y, 1, grid=(3, 0))
        axpy(x[:0], y[:0], 1, grid=1)

    x = np.arange(300, dtype="f4").reshape(20, 15)
    fuse(update)(krnl.asarray(x), y := krnl.zeros(300, "f32"))
    wanted = 2 * x.T.ravel() + 1
    wanted[1:] += wanted[:-1]
    assert_same(y, 2 * wanted)


@pytest.mark.slow
def test_as_a_step_of_fuse(full_device):
    def steps(x):
        y = krnl.exp(x)
        before = y.sum()
        axpy(x[:5] + 1, y, 2, grid=1)
        axpy(y, z := krnl.ones(70, "f32"), 3, grid=2)
        return before, y, z * 2

    x = krnl.linspace(0, 1, 70, dtype="f32")
    for got, expected in zip(krnl.fuse(steps)(x), steps(x), strict=True):
        np.testing.assert_allclose(got.numpy(), expected.numpy(), 1e-6)


def test_fuse_copies_no_output_whose_old_values_are_not_needed(full_device):
    @krnl.fuse
    def steps(x, y):
        tricky(x, y, krnl.empty(30, "i32"), 1, grid=7)
        tricky(y, z := krnl.empty(200, "u32"), krnl.empty(30, "i32"), 1, grid=7)
        return z

    x, y, _ = map(krnl.asarray, tricky_arrays())
    before = full_device.stats.dispatches
    steps(x, y)
    assert full_device.stats.dispatches - before == 2


@pytest.mark.slow
def test_fuse_keeps_old_values_that_are_needed(full_device):
    def steps(x, y, counts):
        new = [y + 1, counts + 1]
        old = [a.copy() for a in new]
        tricky(x, *new, 1, grid=7)
        return new[0] - old[0], new[1] - old[1]

    arrays = list(map(krnl.asarray, tricky_arrays()))
    for got, expected in zip(krnl.fuse(steps)(*arrays), steps(*arrays), strict=True):
        assert_same(got, expected.numpy())


def test_replay(full_device):
    x, y = krnl.ones(3, "f32"), krnl.zeros(3, "f32")
    with krnl.capture() as graph:
        axpy(x * 2, y, 1, grid=1)
    x[...], y[...] = 5, 1
    graph.replay()
    graph.replay()
    assert y.tolist() == [21] * 3


def test_custom_vjp(full_device):
    def triple(x):
        axpy(x, y := krnl.zeros(x.shape, "f32"), 3, grid=1)
        return y

    x, weights = np.arange(12, dtype="f4").reshape(2, 2, 3)
    with pytest.raises(TypeError, match="a raw kernel has no gradient"):
        krnl.grad(lambda x: triple(x).sum())(krnl.asarray(x))
    square = krnl.custom_vjp(lambda x: triple(x) * x)
    square.defvjp(lambda x: (triple(x) * x, x), lambda x, g: (2 * triple(x) * g,))
    gradient = krnl.grad(lambda x: (square(x) * weights.T).sum())
    for function in (gradient, krnl.fuse(gradient)):
        assert_same(function(krnl.asarray(x).T), 6 * x.T * weights.T)


def test_pickles(full_device):
    copy = pickle.loads(pickle.dumps(axpy))
    copy([1, 2], y := krnl.ones(2, "f32"), a=2, grid=1)
    assert y.tolist() == [3, 5]
    assert repr(copy) == repr(axpy)


def test_segments(tiny_device):
    x, y = krnl.arange(6000, dtype="f32"), krnl.zeros(6000, "f32")
    axpy(x[4000:4200], y[5000:5200], 1, grid=4)
    assert_same(y, np.pad(np.arange(4000, 4200, dtype="f4"), (5000, 800)))
    for name, arrays in {"x": (x, y[:9]), "y": (x[:9], y[4090:4099])}.items():
        with pytest.raises(krnl.DeviceError, match=f"{name} does not lie within one binding of 16,384 bytes"):
            axpy(*arrays, 1, grid=1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('#include "math/f32/exp.glsl"\r\n\r\nvoid main() {\r\n  y[0] = z;\r\n}', r"source:4: 'z'.*\n +y\[0\] = z;"),
        ("void main() { x[0] = 1; }", "source:1:.*readonly"),
        ('\n#include "mine.glsl"', "source:2: cannot include mine.glsl"),
        ('#include "math/f32/sin.glsl"', 'source:1: cannot include .*#include "math/f32/trig.glsl"'),
        ("void main() { y[0] = sin_f32(x[0]); }", 'sin_f32 needs #include "math/f32/trig.glsl"'),
        ("void domain() {}", "must define `void main"),
        ("layout(local_size_y = 8) in;\nvoid main() {}", "cannot declare its local_size"),
        ("layout(binding = 9) buffer Z { float z[]; };\nvoid main() { z[0] = 1; }", "cannot declare buffers"),
        ("#extension GL_ARB_gpu_shader_int64 : require\nvoid main() { y[0] = float(int64_t(x[0])); }", "int64_t$"),
    ],
)
def test_compile_errors(full_device, source, message):
    with pytest.raises(krnl.CompileError, match=message):
        krnl.RawKernel(source, {"x": "f32"}, {"y": "f32"})([1], krnl.zeros(1, "f32"), grid=1)


DOUBLE = "void main() { y[0] = float((double(y[1]) + 1e-10lf + 1.0lf) - 1.0lf > 0.0lf); }"
SUBGROUPS = "#extension GL_KHR_shader_subgroup_vote : require\nvoid main() { y[0] = float(subgroupAll(y[1] == 0)); }"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (DOUBLE, "uses double"),
        (f'#include "math/f64/exp.glsl"\n{DOUBLE}', "uses double"),
        (SUBGROUPS, "needs subgroup"),
        ("shared vec4 s[gl_WorkGroupSize.x][17];\nvoid main() { y[0] = s[0][0].x; }", "17,408 bytes of shared memory"),
    ],
)
def test_what_a_device_lacks(shared_devices, source, message):
    with pytest.raises(krnl.DeviceError, match=message):
        run(source, device=shared_devices["minimal"])


@pytest.mark.slow
def test_what_a_device_has(full_device):
    has = {DOUBLE: full_device.features.float64, SUBGROUPS: "vote" in full_device.features.subgroup_operations}
    assert all(run(source, workgroup=1)[0] == 1 for source in has if has[source])


def test_limits_of_a_device(shared_devices):
    with shared_devices["minimal"]:
        with pytest.raises(krnl.DeviceError, match="256 invocations; this device allows 128"):
            run("void main() {}", workgroup=(16, 16))
        kernel = krnl.RawKernel("void main() {}", dict.fromkeys("abcd", "f32"), {"y": "f32"})
        with pytest.raises(krnl.DeviceError, match="5 arrays, and this device can bind 4"):
            kernel(1, 2, 3, 4, krnl.zeros(1, "f32"), grid=1)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"glsl": b""}, TypeError, "text of a shader"),
        ({"outputs": {}}, TypeError, "at least one output"),
        ({"inputs": ["x"]}, TypeError, "must map names"),
        ({"inputs": {"x": "f16"}}, TypeError, "x cannot be float16.*astype"),
        ({"params": {"n": "u8"}}, TypeError, "n cannot be uint8"),
        ({"inputs": {"y": "f32"}}, ValueError, "'y' is taken"),
        ({"params": {"grid": "u32"}}, ValueError, "'grid' is taken"),
        ({"params": {"a; b": "u32"}}, ValueError, "not a name"),
        ({"workgroup": (1, 0)}, ValueError, "at least 1"),
        ({"workgroup": (1, 1, 1, 1)}, ValueError, "one to three"),
    ],
)
def test_bad_declarations(arguments, error, message):
    with pytest.raises(error, match=message):
        krnl.RawKernel(**{"glsl": "void main() {}", "outputs": {"y": "f32"}} | arguments)


def test_bad_calls(full_device):
    x, y = krnl.ones(4, "u32"), krnl.zeros(4, "u32")
    good = {"x": x, "y": y, "counts": krnl.zeros(4, "i32"), "scale": 1, "grid": 1}
    for change, error, message in [
        ({"x": x.astype("i32")}, TypeError, "input x must have the dtype uint32"),
        ({"y": y.astype("i32")}, TypeError, "output y must have the dtype uint32"),
        ({"y": np.zeros(4, "u4")}, TypeError, "output y must be a krnl.Array"),
        ({"y": y[::2]}, ValueError, "output y must be contiguous"),
        ({"y": krnl.broadcast_to(y, (2, 4))}, ValueError, "cannot be written"),
        ({"counts": y.view("i32")[3:]}, ValueError, "y and counts overlap"),
        ({"scale": -1}, ValueError, "parameter scale"),
        ({"other": 1}, TypeError, r"takes \(x, y, counts, scale\)"),
        ({"grid": -1}, ValueError, "at least 0"),
        ({"grid": 1.5}, TypeError, "grid is an integer"),
        ({"grid": (1 << 16, 1 << 16)}, ValueError, "a grid may have"),
    ]:
        with pytest.raises(error, match=message):
            tricky(**good | change)
    assert y.tolist() == [0] * 4
