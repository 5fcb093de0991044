"""Users' own kernels and tables."""

import copy
import inspect
import pickle
import time

import numpy as np
import pytest

import krnl
from krnl import ElementwiseKernel, Policy, Problem, _table
from krnl._codegen import compiler
from tests.support import BF16, assert_same, cast_reference, random_bits, run_python

X = np.float32([-2, -0.5, 0, 1, 3])


def kernel(operation, inputs="a", dtype="f32", policy=None, **options):
    names = inputs.split() if isinstance(inputs, str) else inputs
    return ElementwiseKernel(Problem(dict.fromkeys(names, dtype), operation=operation, **options), policy)


# ---- Problems


def test_inputs_compute_and_output_have_their_own_dtypes(device):
    problem = Problem({"a": "f16", "b": "i8"}, "f32", "bf16", "a * b + c", ["c"])
    assert (problem.inputs, problem.params) == ({"a": np.float16, "b": np.int8}, {"c": np.float32})
    assert (problem.compute, problem.output, problem.operation) == (np.float32, BF16, "a * b + c")
    a, b = np.random.default_rng(0).standard_normal((7, 33)).astype("f2"), random_bits(np.dtype("i1"), 33)
    wanted = cast_reference((a.astype("f4") * b + np.float32(0.1)).ravel(), BF16).reshape(a.shape)
    run, before = ElementwiseKernel(problem), device.stats.dispatches
    assert_same(run(a, b, 0.1), wanted)
    assert device.stats.dispatches - before == 1
    out = krnl.empty((7, 33), "bf16")
    assert run(c=0.1, b=b.tolist(), a=krnl.asarray(a), out=out) is out
    assert_same(out, wanted)


@pytest.mark.parametrize(
    ("dtype", "operation", "output"),
    [
        ("f16", "a * 2.5", "f2"),
        ("f16", "a > 0", "?"),
        ("i8", "a / 2", "f8"),
        ("i8", "exp(a)", "f2"),
        ("f32", "1", "f4"),
        ("f32", "a * exp(1)", "f4"),
        ("f32", "1 if a > 0 else 0.1", "f4"),
        ("f32", "where(a > 0, 1, 0.1)", "f4"),
        ("u8", "where(a > 0, 1, 2)", "u1"),
        ("f32", "(a > 0) * 0.5", "f8"),
    ],
)
def test_the_default_output_is_the_results(dtype, operation, output):
    assert Problem({"a": dtype}, operation=operation).output == output


def test_a_half_chain_rounds_once(full_device):
    assert kernel("a + 1 - a", dtype="f16")(2048).item() == 1
    assert kernel("a + c - a", dtype="f16", params=["c"])(1, 2.0**-20).item() == 2.0**-20


def test_the_language(full_device):
    run = kernel(
        """
        # Comments, names, chains and keywords.
        t = a ** 2 // 2 + a % 2
        t = -t if -1 < a <= 1 and not a == 0 else clip(t, max=4)
        t * (1 / 3) + leaky_relu(a, alpha=pi)
        """
    )
    t = X**2 // 2 + X % 2
    t = np.where((X > -1) & (X <= 1) & (X != 0), -t, np.minimum(t, 4))
    assert_same(run(X), t * np.float32(1 / 3) + np.where(X > 0, X, np.float32(np.pi) * X))


def test_an_expression_compares_with_any_int_as_arrays_do(device):
    run = kernel("-1 < a < 256 and a != 1000 and greater(a, -5) and not equal(300, a)", dtype="u8")
    assert_same(run([0, 232, 255, 44]), np.ones(4, bool))


def test_typed_parameters_are_exact(full_device):
    run = kernel("a + n if on else a", dtype="i64", params={"on": "bool", "n": None})
    assert [run(1, on, 2**62 + 1).item() for on in (True, False)] == [2**62 + 2, 1]
    assert_same(kernel("ldexp(a, n)", params={"n": "i8"})(X, n=krnl.ScalarElem(-3)), X / 8)


def call_of(op):
    """The dtype, and the arguments of a call of `op`, in which "a" and "b" stand for arrays."""
    dtype = next(name for name in ("f32", "i32", "bool") if name in map(str, op.dtypes))
    inputs = [2 if x.dtype and x.dtype.is_integer else name for x, name in zip(op.inputs, "aba", strict=False)]
    return dtype, [*inputs, *(2 for parameter in op.parameters if parameter.required)]


def test_an_operation_may_call_every_op_by_any_name():
    for op in _table.builtin().values():
        dtype, arguments = call_of(op)
        for name in (op.name, *op.aliases):
            text = f"{name}({', '.join(map(str, arguments))})"
            assert Problem({"a": dtype, "b": dtype}, operation=text).output.name in ("float32", "int32", "bool")


@pytest.mark.slow
@pytest.mark.parametrize("name", _table.builtin())
def test_a_called_op_gives_its_functions_bits(full_device, name):
    dtype, arguments = call_of(_table.builtin()[name])
    a, b = (krnl.cast(x, dtype) for x in 3 * np.random.default_rng(0).standard_normal((2, 1, 500)))
    operands = [{"a": a, "b": b}.get(argument, argument) for argument in arguments]
    wanted = krnl.prelu(a, b[0]) if name == "prelu" else getattr(krnl, name)(*operands)
    assert_same(kernel(f"{name}({', '.join(map(str, arguments))})", "a b", dtype)(a, b), wanted.numpy())


def test_a_kernel_can_be_copied_pickled_and_printed(full_device):
    run = kernel("ldexp(a, n) + c", dtype="f16", params={"n": "i8", "c": None}, policy=Policy(64))
    wanted = (X * 2 + 1).astype("f2")
    assert_same(run(X.tolist(), 1, 1), wanted)
    for twin in (copy.deepcopy(run), pickle.loads(pickle.dumps(run)), eval(repr(run), vars(krnl).copy())):
        assert (twin.policy, repr(twin.problem)) == (run.policy, repr(run.problem))
        assert_same(twin(X.tolist(), 1, 1), wanted)


def test_a_kernel_outlives_a_device(open_device):
    run = kernel("a + a")
    for driver in ("kompute", "direct", "kompute"):
        with open_device(driver, "minimal") as device:
            assert_same(run(X), 2 * X)
        device.close()


def test_without_a_compiler_the_error_says_what_to_install(fresh_device, monkeypatch):
    monkeypatch.setattr(compiler, "find", lambda: None)
    with pytest.raises(krnl.CompileError, match="install glslangValidator"):
        kernel("a + 1")(X)


# ---- Large kernels


@pytest.mark.slow
def test_forty_inputs_on_four_bindings(shared_devices):
    device, random = shared_devices["minimal"], np.random.default_rng(0)
    names, values = [f"x{i}" for i in range(40)], random.standard_normal((40, 3, 8)).astype("f2")
    arrays = [krnl.asarray(x, device=device) for x in values]
    total = values[0].astype("f4")
    for x in values[1:]:
        total += x
    before = device.stats.dispatches
    kernel(" + ".join(names), names, "f16")(*arrays, out=arrays[0])
    assert device.stats.dispatches - before == 20
    assert_same(arrays[0], total.astype("f2"))


@pytest.mark.slow
def test_a_split_kernel_broadcasts_and_shares_values(device):
    shapes = [(4, 1), (5,), (), (4, 5), (1, 5), (2, 1, 1), (4, 5)]
    a, b, c, d, e, f, _ = arrays = [random_bits(np.dtype("i1"), shape, seed) for seed, shape in enumerate(shapes)]
    operation = "t = a * b + c\nu = t ^ d ^ e\n(t - f if u > a else u * k) + (e < d)"
    t = a * b + c
    u = t ^ d ^ e
    wanted = np.where(u > a, t - f, u * np.int8(-3)) + (e < d)
    assert_same(kernel(operation, "a b c d e f unused", "i8", params=["k"])(*arrays, k=-3), wanted)


def test_more_parameters_than_push_constants_hold(fresh_device):
    names = [f"p{i}" for i in range(64)]
    run = kernel("\n".join([*(f"a = 3 * a + {name}" for name in names), "a"]), dtype="u64", params=names)
    calls = random_bits(np.dtype("u8"), (3, 64)).tolist()
    results = [run(0, *values) for values in calls]  # With no wait between them.
    for result, values in zip(results, calls, strict=True):
        assert result.item() == sum(value * 3**power for power, value in enumerate(values[::-1])) % 2**64


def test_nested_comparisons_are_read_quickly():
    start = time.process_time()
    assert kernel("a < (" * 60 + "a" + ") < a" * 60).problem.output == np.bool_
    assert time.process_time() - start < 5


# ---- Policies

POLICIES = [Policy(1, 1, 1), Policy(1024, 16, 2), Policy(33, 2, 3)]
MORE_POLICIES = [Policy(96, width, repeats) for width in (None, 1, 2, 4, 8, 16) for repeats in (1, 16)]


def check_policy(policy, source, target):
    run = kernel("a - b", "a b", source, policy, output=target)
    values = random_bits(np.dtype(source), (2, 48, 48))
    x = krnl.asarray(values)
    layouts = [
        lambda x, out: (x[0], x[1], out[1]),
        lambda x, out: (x[0].T, x[1, 0], out[1]),
        lambda x, out: (x[0, 0, 1:46], x[1, 0, :45], out[1, 0, 3:]),
    ]
    for layout in layouts:
        wanted = random_bits(np.dtype(target), (3, 48, 48), 1)
        base = krnl.asarray(wanted)
        a, b, out = layout(x, base)
        run(a, b, out=out)
        a, b, out = layout(values, wanted)
        out[...] = a - b
        assert_same(base, wanted)


@pytest.mark.slow
@pytest.mark.parametrize("policy", POLICIES, ids=repr)
def test_no_policy_changes_a_result(tiny_device, policy):
    check_policy(policy, "int32", "int32")


@pytest.mark.parametrize("repeats", [1, 3])
def test_rare_values_among_others_are_computed_once_in_place(full_device, repeats):
    """A kernel of several routines leaves the vectors that hold such values for later."""
    values = np.random.default_rng(0).uniform(0.5, 4, (40, 256)).astype("f4")
    values.flat[::97] = np.resize([0, -0.0, -1, np.inf, np.nan, 3e38, 1e-37], len(values.flat[::97]))
    run = kernel("sqrt(a) / b", "a b", "f32", Policy(repeats=repeats))
    for divisors in (values[::-1], values[3]):
        x = krnl.asarray(values)
        with np.errstate(all="ignore"):
            wanted = np.sqrt(values) / np.clip(divisors, -1e9, 1e9)
        assert_same(run(x, np.clip(divisors, -1e9, 1e9), out=x), wanted)


@pytest.mark.slow
@pytest.mark.parametrize("policy", MORE_POLICIES, ids=repr)
def test_no_policy_changes_a_result_of_mixed_widths(full_device, policy):
    check_policy(policy, *(("int64", "int16") if policy.repeats == 1 else ("int8", "int32")))


def test_block_size_is_lowered_to_the_devices_limit(fresh_device):
    assert [kernel("a", policy=policy).block_size for policy in (None, Policy(64), Policy(1024))] == [128, 64, 128]


@pytest.mark.parametrize("name", ["block_size", "vector_width", "repeats"])
def test_a_bad_policy_is_refused(name):
    for value, error in ((0, ValueError), (1025, ValueError), (2.0, TypeError), ("2", TypeError), (True, TypeError)):
        with pytest.raises(error, match=name):
            Policy(**{name: value})


# ---- launch


def test_any_lengths_are_supported():
    supports = kernel("a").is_supported_argument
    assert all(map(supports, [(), (0, 3), [7], np.array([1023, 5]), (1,) * 64]))
    assert not any(map(supports, [(-1,), (2.5,), None, (1,) * 65]))


def test_launch_follows_strides(full_device):
    run, values = kernel("a - b + c", "a b", params=["c"]), np.arange(12, dtype="f4")
    a, b, out = krnl.asarray(values), krnl.asarray(values**2), krnl.zeros(12, "f32")
    assert run.launch((3, 4), (4, 1), (1, 3), [a, b], out, c=1) is out
    assert_same(out, (values - values**2 + 1).reshape(3, 4).T.ravel())
    out[...] = -1
    run.launch((2, 2), [(1, 2), (0, 3)], (6, 2), (a[4:], b), out[1:], c=0)
    run.launch((0, 99), (99, 99), (99, 99), [a, b], out, c=0)
    assert_same(out, np.float32([-1, 4, -1, -3, -1, -1, -1, 5, -1, -2, -1, -1]))


def test_launch_transposes_in_place(full_device):
    values = np.arange(40_000, dtype="f4")
    x = krnl.asarray(values)
    kernel("a").launch((200, 200), (200, 1), (1, 200), [x], x)
    assert_same(x, values.reshape(200, 200).T.ravel())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("k.launch([7], [1], [1], [x], out, c=1)", IndexError, "elements 0 to 6 of a, which has 6"),
        ("k.launch([4], [1], [2], [x], out, c=1)", IndexError, "elements 0 to 6 of out"),
        ("k.launch([4], [1], [1], [x[:3]], out, c=1)", IndexError, "of a, which has 3"),
        ("k.launch([2], [-1], [1], [x[3:]], out, c=1)", IndexError, "elements -1 to 0"),
        ("k.launch([2], [2**32], [1], [x], out, c=1)", IndexError, "4294967296"),
        ("k.launch([], [], [], [x[:0]], out, c=1)", IndexError, "which has 0"),
        ("k.launch([2, 2], [1, 1], [1, 1], [x], out, c=1)", ValueError, "twice"),
        ("k.launch([2], [1], [0], [x], out, c=1)", ValueError, "twice"),
        ("k.launch([-1], [1], [1], [x], out, c=1)", ValueError, "negative length"),
        ("k.launch([2, 3], [1], [3, 1], [x], out, c=1)", ValueError, "a needs 2 strides"),
        ("k.launch([2], [[1], [1]], [1], [x], out, c=1)", ValueError, "one sequence, or 1 of them"),
        ("k.launch([2], None, [1], [x], out, c=1)", TypeError, "a stride is an integer"),
        ("k.launch([2], [1.0], [1], [x], out, c=1)", TypeError, "a stride is an integer"),
        ("k.launch([2], [1], [1], [x[::2]], out, c=1)", ValueError, "must be contiguous"),
        ("k.launch([2], [1], [1], x, out, c=1)", TypeError, "a list of the arrays a"),
        ("k.launch([2], [1], [1], [x], None, c=1)", TypeError, "out must be a krnl.Array"),
        ("k.launch([2], [1], [1], [x], out)", TypeError, "missing a required argument: 'c'"),
        ("k(x, 1, 2, out=out)", TypeError, r"takes \(a, c\): too many"),
        ("k(x, c=1, d=2, out=out)", TypeError, "unexpected keyword argument 'd'"),
        ("k(x, 'one', out=out)", TypeError, "parameter c: expected a real number"),
        ("k(x, 0.5, out=out)", ValueError, "parameter c: 0.5 is not a whole number"),
        ("k(0.5, 1, out=out)", ValueError, "input a has the dtype int32, which cannot hold"),
        ("k([1.5] * 6, 1, out=out)", ValueError, "input a has the dtype int32, which cannot hold"),
        ("k(x.view('f32'), 1, out=out)", TypeError, "input a must have the dtype int32, not float32"),
        ("k(x, 1, out=out.view('f32'))", TypeError, "out must have the dtype int32"),
        ("k(x, 1, out=out[:1])", ValueError, "out has the shape"),
        ("k(x, 1, out=krnl.broadcast_to(out[0], 6))", ValueError, "broadcast view"),
    ],
)
def test_a_bad_call_writes_nothing(full_device, call, error, message):
    x, out = krnl.arange(6, dtype="i32"), krnl.zeros(6, "i32")
    with pytest.raises(error, match=message):
        eval(call, {"k": kernel("a + c", dtype="i32", params=["c"]), "x": x, "out": out, "krnl": krnl})
    assert_same(out, np.zeros(6, np.int32))


# ---- Mistakes and names


@pytest.mark.parametrize(
    ("operation", "error", "message"),
    [
        ("t = a\nt * * 2", ValueError, r"line 2 of the operation, `t \* \* 2`: invalid syntax"),
        (
            "t = a\n\nt + b",
            ValueError,
            r"line 3 of the operation, `t \+ b`: `b`: unknown name; the names here are a, t",
        ),
        ("expp(a)", ValueError, r"`expp\(a\)`: unknown function 'expp'; did you mean 'exp'"),
        ("hypot(a)", ValueError, "missing a required argument: 'y'"),
        ("exp(x=a, x=1)", ValueError, "repeated"),
        ("t = a\nt += 1\nt", ValueError, r"`t \+= 1`: only `name = expression`"),
        ("", ValueError, "empty"),
        ("sin(a) ^ 2", TypeError, r"`sin\(a\) \^ 2`: bitwise_xor is not defined for float16"),
        ("a + 128", ValueError, r"`a \+ 128`: 128 is outside the range of int8"),
        ("a ** -1", ValueError, "requires y >= 0"),
        ("hardtanh(a, 2, 1)", ValueError, "requires min_val <= max_val"),
        ("shaders.exp(a)", ValueError, "no routine"),
        ("a; } void main() {", ValueError, "line 1 of the operation"),
        ("a + 'text'", ValueError, "not part of the expression language"),
        ("a.real + a[0]", ValueError, "not part of the expression language"),
        ("(lambda: a)()", ValueError, "not part of the expression language"),
        ("import os\na", ValueError, "only `name = expression`"),
    ],
)
def test_a_mistake_is_shown_in_the_users_text(operation, error, message):
    with pytest.raises(error, match=message):
        Problem({"a": "i8"}, operation=operation)


@pytest.mark.parametrize(
    "name",
    ["", "a b", "a;", "a\n", "a/*", "{{a}}", "--help", "é", "_a", "1a", "if", "out", "pi", "a", "lens", "n" * 201],
)
def test_a_bad_name_is_refused(name):
    with pytest.raises(ValueError, match="name"):
        Problem({"a": "f32"}, operation="a", params=[name])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"inputs": ["a"]}, TypeError, "inputs must map"),
        ({"inputs": {}}, TypeError, "inputs must map"),
        ({"inputs": {"a": "f24"}}, TypeError, "no dtype 'f24'"),
        ({"inputs": {f"x{i}": "f32" for i in range(65)}}, ValueError, "may have 64 inputs"),
        ({"operation": abs}, TypeError, "text of an expression"),
        ({"params": "alpha"}, TypeError, "list of names"),
        ({"params": [1]}, TypeError, "a name is a str"),
    ],
)
def test_a_bad_problem_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        Problem(**{"inputs": {"a": "f32"}, "operation": "a", **options})


def test_names_stay_names_and_comments_stay_comments(full_device):
    inputs = ["main", "gl_Position", "t0", "exp"]
    params = ["self", "float", "launch", "turns", "a__b", "F64", "LANES", "c", "c_low", "n" * 200]
    operation = f"#include <none> {{{{ 1 }}}} */ \\\nvoid = {' + '.join(inputs + params)}\nvoid * exp(0)  # }}"
    run = kernel(operation, inputs, "f64", params=params)
    assert run(**{name: 2**power for power, name in enumerate(inputs + params)}).item() == 2**14 - 1


# ---- load_ops

TABLE = """\
version: 1
ops:
  soft_ratio:
    doc: "x / (|y| + eps), in µ."
    aliases: [ratio]
    inputs: [x, y]
    params: {eps: 1e-5}
    requires: eps > 0
    dtypes: [F16, Float32]
    expr: |
      scale = abs(y) + eps
      x / scale
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        path = tmp_path / "my ops.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return krnl.load_ops(str(path))

    return loaded


def test_ops_unpickle_in_a_process_that_lacks_the_file(full_device, load, tmp_path):
    mine = load(TABLE + "reductions:\n  squares: {dtypes: f32, identity: 0, map: x * x, combine: total1 + total2}\n")
    (tmp_path / "my ops.yaml").unlink()
    stored = [pickle.dumps(x) for x in (mine, mine.ratio, mine.squares)]
    assert not any(b"krnl._" in x for x in stored)
    assert stored[0].count(b"version: 1") == 1
    code = f"""
        import pickle, numpy as np
        mine, ratio, squares = map(pickle.loads, {stored})
        assert ratio is mine.soft_ratio and squares is mine.squares
        assert pickle.loads(pickle.dumps(ratio)) is ratio
        print(ratio(np.float32([2, 6]), -3, eps=1).tolist(), squares(np.float32([3, 4])).item())
    """
    assert run_python(code) == "[0.5, 1.5] 25.0\n"


def test_a_stored_pickle_of_an_op_opens(full_device):
    table = b"{version: 1, ops: {twice: {dtypes: f32, expr: x + x}}}"
    stored = b"cbuiltins\ngetattr\n(ckrnl\nload_ops\n((Va.yaml\nC%c%sttRVtwice\ntR." % (len(table), table)
    assert_same(pickle.loads(stored)(X), 2 * X)


def test_an_op_acts_as_a_function_and_keeps_its_table_when_the_file_changes(full_device, load):
    first = load(rows("f: {dtypes: f32, expr: x + 1}")).f
    stored, second = pickle.dumps(first), load(rows("f: {dtypes: f32, expr: x + 2}")).f
    assert_same(pickle.loads(stored)(X), X + 1)
    assert_same(second(X), X + 2)
    assert copy.copy(first) is copy.deepcopy(first) is first
    assert_same(type("Values", (list,), {"f": first})([np.float32(1)]).f(), np.float32([2]))


def rows(*lines):
    return "\n  ".join(["version: 1\nops:", *lines])


@pytest.mark.parametrize(
    "saved",
    [TABLE, "\ufeff" + TABLE.replace("\n", "\r\n"), TABLE.encode("utf-16"), f"---\n{TABLE}...", TABLE.lower().rstrip()],
    ids=range(5),
)
def test_a_table_is_read_as_people_save_it(full_device, load, saved):
    assert_same(load(saved).soft_ratio(X, X), X / (abs(X) + np.float32(1e-5)))


def test_a_loaded_op_is_like_a_built_in_one(full_device, load):
    mine = load(TABLE)
    assert vars(mine) == {"soft_ratio": mine.ratio, "ratio": mine.ratio}
    assert str(inspect.signature(mine.ratio)) == "(x, y, eps=1e-05, *, out=None)"
    assert mine.ratio.__doc__.startswith("x / (|y| + eps), in µ.")
    out = krnl.zeros((2, 3), "f16")
    mine.ratio(np.int8([[2], [6]]), -3, eps=1, out=out[:, ::2])
    assert_same(out, np.float16([[0.5, 0, 0.5], [1.5, 0, 1.5]]))
    with pytest.raises(ValueError, match="requires eps > 0"):
        mine.ratio(X, X, 0)
    with pytest.raises(TypeError, match="does not take float64"):
        mine.ratio([1.0], 1)


def test_a_built_in_name_is_shadowed_only_within_the_table(full_device, load):
    mine = load(rows("both: {dtypes: f32, expr: relu(x) + relu6(x)}", "relu: {dtypes: f32, expr: 100 * x}"))
    assert_same(mine.both(X), 100 * X + np.maximum(X, 0))
    assert_same(krnl.relu(X), np.maximum(X, 0))
    assert_same(load(rows("relu: {dtypes: f32, expr: -x}")).relu(X), -X)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE + "#" * 2**20, "1: a table may have 1048576 bytes"),
        ("version: 1\nops: " + "{a: " * 100_000, "2: .*nesting may be 8 deep"),
        (rows("a: &row {dtypes: f32, expr: x}", "b: *row"), "4: op 'b': YAML aliases"),
        (rows("a: {dtypes: f32, expr: " + "-" * 101 + "x}"), "3: op 'a': an expression may nest 100 deep"),
        (rows("a: {dtypes: f32, expr: " + "x+" * 5000 + "x}"), "3: op 'a': an expression may have 10000 characters"),
        (rows("relu: {dtypes: f32, expr: relu(x)}"), "3: op 'relu': it calls itself"),
        (rows("../a: {dtypes: f32, expr: x}"), "3: .*is not a name"),
        (rows("a" * 1000 + ": {dtypes: f32, expr: x}"), "3: .*a name may have 200 characters"),
    ],
    ids=range(8),
)
def test_a_bad_table_is_refused_quickly(load, text, message):
    start = time.process_time()
    with pytest.raises(ValueError, match=rf"my ops\.yaml:{message}"):
        load(text)
    assert time.process_time() - start < 5


def test_a_mistake_that_only_a_call_shows_names_its_row(full_device, load):
    with pytest.raises(krnl.CompileError, match=r"ops\.yaml:3: op 'odd' in f32: bitwise_and is not defined"):
        load(rows("odd: {dtypes: f32, expr: x & 1}")).odd(X)
    chain = load(rows("o0: {dtypes: f32, expr: x}", *(f"o{i + 1}: {{dtypes: f32, expr: o{i}(x)}}" for i in range(999))))
    with pytest.raises(krnl.CompileError, match="op 'o999': its calls nest too deeply"):
        chain.o999(X)
