"""Ops of two and three inputs: promotion, scalars, operators, and the results that are exact."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

import krnl
from krnl import _table
from tests.support import BF16, DTYPES, FLOATS, INTEGERS, assert_same, bits, cast_reference, hard_values, random_bits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about overflow and NaN.

BOOL, F16, F32, F64 = map(np.dtype, ("?", "f2", "f4", "f8"))
NUMPYS = [dtype for dtype in DTYPES if dtype != BF16]
UFUNCS = [op.name for op in _table.builtin().values() if len(op.inputs) == 2 and hasattr(np, op.name)]
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.pow]
BITWISE = [operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift]


def edges(dtype):
    if dtype == BOOL:
        return np.array([False, True])
    if dtype in INTEGERS:
        width, top = 8 * dtype.itemsize, 1 << (8 * dtype.itemsize - 1)
        numbers = [0, 1, 2, 3, 7, 31, 32, 33, width - 1, width, top - 1, top, 1 << width // 2, 2**53 + 1]
        return np.array([sign * number % 2**64 for number in numbers for sign in (1, -1)], np.uint64).astype(dtype)
    infinity = bits(np.array([np.inf], dtype))
    least_normal = infinity & -infinity
    extremes = np.concatenate([infinity - 1, least_normal, least_normal - 1, least_normal // least_normal])
    values = np.concatenate([np.array([0, 0.1, 0.5, 1, 1.5, 2, 3, np.inf, np.nan], dtype), extremes.view(dtype)])
    return np.concatenate([values, -values])


def pairs(first, second=None, count=2000):
    """Every pair of edge values, then random pairs of hard ones."""
    dtypes, random = (first, first if second is None else second), np.random.default_rng(0)
    grid = np.meshgrid(*map(edges, dtypes))
    return [np.append(x, random.choice(hard_values(dtype), count)) for x, dtype in zip(grid, dtypes, strict=True)]


def is_subnormal(x):
    return (x != 0) & (abs(x.astype(F64)) < 2.0**-126)


def assert_rounded(got, wanted, *operands):
    """As `assert_same`, but a device may flush f32 and bf16 subnormals."""
    got = got.numpy()
    if wanted.dtype in (F32, BF16):
        is_flushed = is_subnormal(wanted) & (got == 0) & (np.signbit(got) == np.signbit(wanted))
        got = np.where(np.any([is_flushed, *map(is_subnormal, operands)], axis=0), wanted, got)
    assert_same(got, wanted)


def dtype_or_error(function, *operands):
    try:
        return function(*operands).dtype.name
    except TypeError:
        return "TypeError"


# ---- Promotion. Empty arrays have a result dtype, and need no kernel.


@pytest.mark.parametrize("name", UFUNCS)
def test_result_dtypes_are_numpys(full_device, name):
    operands = [(krnl.empty(0, dtype), np.empty(0, dtype)) for dtype in NUMPYS]
    scalars = [(x, x) for x in (True, 1, 1.0, np.uint8(1), np.float32(1), np.array(1, np.int16))]
    cases = [*itertools.product(operands, operands + scalars)]
    if name != "ldexp":  # NumPy gives f16 for a Python int there, and krnl f64.
        cases += itertools.product(scalars, operands)
    for ours, theirs in (zip(*case, strict=True) for case in cases):
        assert dtype_or_error(getattr(krnl, name), *ours) == dtype_or_error(getattr(np, name), *theirs), theirs


def test_three_operands_promote_as_in_numpy(full_device):
    for dtypes in itertools.product([BOOL, *map(np.dtype, ("i1", "u1", "u2", "i8", "u8")), F16, F32], repeat=3):
        ours, theirs = [krnl.empty(0, dtype) for dtype in dtypes], [np.empty(0, dtype) for dtype in dtypes]
        assert (krnl.clip(*ours).dtype, krnl.where(*ours).dtype) == (np.clip(*theirs).dtype, np.where(*theirs).dtype)


def test_bf16_promotes_as_f16_does(full_device):
    x = krnl.empty(0, BF16)
    wanted = ["bfloat16"] * 3 + ["float32"] * 2 + ["float64"] * 4 + ["float32", "bfloat16", "float32", "float64"]
    assert [(x + krnl.empty(0, dtype)).dtype.name for dtype in DTYPES] == wanted
    assert (x * 2.5).dtype == (1 - x).dtype == (x + krnl.ScalarElem(1, "u8")).dtype == BF16


def test_out_takes_the_same_kind(full_device):
    for source, target in itertools.product(NUMPYS, repeat=2):
        x, out = krnl.empty(0, source), krnl.empty(0, target)
        wanted = target.name if np.can_cast(source, target, "same_kind") else "TypeError"
        assert (
            dtype_or_error(operator.iadd if source == target else lambda o, x: krnl.add(x, x, out=o), out, x) == wanted
        )


@pytest.mark.parametrize("names", ["i1 u1 i2", "u4 i2 f8", "f2 i4 f4", "? f4 f2", "i1 i1 i4", "f2 f2 f8"])
def test_mixed_dtypes_make_one_dispatch_and_no_temporary(full_device, names):
    first, second, target = map(np.dtype, names.split())
    x, y = pairs(first, second)
    if second == F32:
        y = np.where(is_subnormal(y), 0, y)  # Binary arithmetic may flush them.
    wanted = np.add(x, y, out=np.empty(x.shape, target))
    ours, out = (krnl.asarray(x), krnl.asarray(y)), krnl.empty(x.shape, target)
    before = full_device.stats.dispatches
    krnl.add(*ours, out=out)
    assert full_device.stats.dispatches - before == 1
    assert_rounded(out, wanted)


@pytest.mark.slow
@pytest.mark.parametrize("first", NUMPYS, ids=str)
def test_every_pair_of_dtypes(full_device, first):
    for second in NUMPYS:
        x, y = pairs(first, second)
        assert_rounded(krnl.multiply(x, y), x * y, x, y)
        assert_same(krnl.less(x, y), x < y)


# ---- Scalars and operators


def test_a_python_scalar_is_first_rounded_to_the_dtype(device):
    values = np.random.default_rng(0).standard_normal(1000).astype(F16)
    x = krnl.asarray(values)
    for scalar in (0.1, 1 / 3, 2049, 1e10, -0.0, True):
        assert_same(x * scalar, values * scalar)
    assert_same(krnl.asarray([0.1], F16) == 0.1, np.array([True]))


def test_a_typed_scalar_promotes(full_device):
    values = np.int8([-128, 0, 127])
    x = krnl.asarray(values)
    for scalar in (np.int16(300), np.array(300, np.int16), krnl.ScalarElem(300, "i16"), krnl.asarray(300, "i16")):
        assert_same(x - scalar, values - np.int16(300))
        assert_same(scalar - x, np.int16(300) - values)


def test_a_new_scalar_compiles_nothing_and_is_exact(full_device):
    x = krnl.asarray([1], "u64")
    assert (x + 1).item() == 2
    before = len(full_device._executor.pipelines)
    assert [(x + n).item() for n in (2**53, 2**64 - 2, 2**64 - 1)] == [2**53 + 1, 2**64 - 1, 0]
    assert len(full_device._executor.pipelines) == before


def test_scalars_alone_give_a_0d_array(full_device):
    assert_same(krnl.add(1, 2.5), np.float64(3.5))
    assert_same(krnl.where(True, np.int8(1), 2), np.int8(1))
    assert_same(krnl.add(1, 2, out=krnl.empty(3, "i64")), np.int64([3, 3, 3]))


@pytest.mark.parametrize("function", [*ARITHMETIC, *BITWISE, *COMPARISONS, operator.truediv], ids=lambda f: f.__name__)
def test_operators_are_numpys(full_device, function):
    dtype = F64 if function is operator.truediv else np.int64
    values, others = np.array([7, -7, 3, 0], dtype), np.array([2, 3, 3, 5], dtype)
    x, y = krnl.asarray(values), krnl.asarray(others)
    for left, right in ((x, y), (x, others), (values, y), (x, others.tolist()), (tuple(values.tolist()), y)):
        assert_same(function(left, right), function(values, others))
    assert_same(function(-3, y), function(-3, others))
    if function not in COMPARISONS:
        assert getattr(operator, f"i{function.__name__.strip('_')}")(x, y) is x
        assert_same(x, function(values, others))


def test_other_operators(full_device):
    x = krnl.asarray([7, -7])
    assert [part.numpy().tolist() for part in (*divmod(x, [2, 2]), *divmod([9, 9], x))] == [
        *([3, -4], [1, 1]),
        *([1, -2], [2, -5]),
    ]
    assert_same(x + range(2), np.array([7, -6]))
    assert_same(+x, np.array([7, -7]))
    values = hard_values(F64)
    assert_same(krnl.asarray(values) ** 2, values * values)


def test_an_unknown_operand_gets_its_turn(full_device):
    class Other:
        def __radd__(self, array):
            return "mine"

    x = krnl.ones(2)
    assert (x + Other(), operator.eq(x, None), x != "a") == ("mine", False, True)


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x += 128", OverflowError, "128 is outside the range of int8"),
        ("x.view('u8')[...] -= -1", ValueError, "-1 is outside the range of uint8"),
        ("x **= -1", ValueError, "requires y >= 0"),
        ("x /= 2", TypeError, "gives float64, which out cannot hold as int8"),
        ("x &= 1.0", TypeError, "does not take float64"),
        ("x += 1j", TypeError, "gives complex128, which out cannot hold as int8"),
        ("x += object()", TypeError, "unsupported operand"),
        ("x @= 2", ValueError, "matmul cannot take the shapes"),
        ("hash(x)", TypeError, "unhashable"),
        ("bool(x)", ValueError, "one element"),
        ("x.view(bool) - x.view(bool)", TypeError, "does not take bool"),
        ("krnl.add(x, None, out=x)", TypeError, "no dtype"),
        ("krnl.add(x, x, x)", TypeError, "too many positional"),
        ("krnl.ldexp(x, 1.0)", TypeError, "n must fit int64"),
        ("krnl.where(x, x, 200, out=x)", ValueError, "outside the range"),
        ("krnl.clip(x, 200, 300, out=x)", ValueError, "outside the range"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(full_device, statement, error, message):
    x = krnl.asarray([1, 2, 3], "i8")
    with pytest.raises(error, match=message):
        exec(statement, {"x": x, "krnl": krnl})
    assert_same(x, np.int8([1, 2, 3]))


# ---- Integers

# (x, y, width) on unbounded integers; the test wraps the result.
FORMULAS = {
    "add": lambda x, y, width: x + y,
    "subtract": lambda x, y, width: x - y,
    "multiply": lambda x, y, width: x * y,
    "floor_divide": lambda x, y, width: y and x // y,
    "remainder": lambda x, y, width: y and x % y,
    "fmod": lambda x, y, width: y and x - y * int(Fraction(x, y)),
    "pow": lambda x, y, width: pow(x, y, 2**width) if y >= 0 or abs(x) == 1 else 0,
    **dict.fromkeys(["minimum", "fmin"], lambda x, y, width: min(x, y)),
    **dict.fromkeys(["maximum", "fmax"], lambda x, y, width: max(x, y)),
    "bitwise_and": lambda x, y, width: x & y,
    "bitwise_or": lambda x, y, width: x | y,
    "bitwise_xor": lambda x, y, width: x ^ y,
    "left_shift": lambda x, y, width: x << (y if 0 <= y < width else width),
    "right_shift": lambda x, y, width: x >> (y if 0 <= y < width else width),
}


def wrapped(numbers, dtype):
    return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype)


def quick(dtypes, *names):
    """All of `dtypes`, of which only these are in the quick tier."""
    return [pytest.param(x, id=x.name, marks=() if x.name in names else pytest.mark.slow) for x in dtypes]


def test_every_integer_op_has_a_formula():
    ops = [op for op in _table.builtin().values() if len(op.inputs) == 2 and not op.compares]
    assert {op.name for op in ops if any(dtype.is_integer for dtype in op.dtypes)} == FORMULAS.keys()


@pytest.mark.parametrize("dtype", quick(INTEGERS, "int8", "uint32", "int64"))
def test_integer_ops_are_pythons(full_device, dtype):
    x, y = pairs(dtype)
    numbers = list(zip(x.tolist(), y.tolist(), strict=True))
    for name, formula in FORMULAS.items():
        assert_same(getattr(krnl, name)(x, y), wrapped((formula(a, b, 8 * dtype.itemsize) for a, b in numbers), dtype))
    assert_same(krnl.fma(x, y, x), wrapped((a * b + a for a, b in numbers), dtype))


def test_remainders_take_their_signs(device):
    x, y = np.int32([-1]), np.int32([2])
    assert (krnl.fmod(x, y).item(), krnl.remainder(x, y).item()) == (-1, 1)


def test_ops_on_bools(full_device):
    x, y = pairs(BOOL)
    for name in ("add", "multiply", "minimum", "maximum", "bitwise_and", "bitwise_xor", "less", "greater_equal"):
        assert_same(getattr(krnl, name)(x, y), getattr(np, name)(x, y))


# ---- Comparing and choosing


@pytest.mark.parametrize("names", ["i8 u8", "u8 i8", "i1 u8", "f4 f4", "f8 f8"])
def test_comparisons_are_pythons(device, names):
    x, y = pairs(*map(np.dtype, names.split()))
    for compare in COMPARISONS if device.profile == "full" else COMPARISONS[:1]:
        assert_same(compare(krnl.asarray(x), y), np.array(list(map(compare, x.tolist(), y.tolist()))))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_comparisons_in_every_dtype(device, dtype):
    x, y = pairs(dtype)
    for compare in COMPARISONS:
        assert_same(compare(krnl.asarray(x), y), np.array(list(map(compare, x.tolist(), y.tolist()))))


@pytest.mark.parametrize("dtype", quick([BOOL, *INTEGERS], "uint64"))
def test_any_python_int_can_be_compared(shared_devices, dtype):
    values = edges(dtype)
    x = krnl.asarray(values, device=shared_devices["minimal"])
    for number in (-(10**400), -(2**63) - 1, -129, -1, 0, 256, 2**63, 2**64 - 1, 2**64):
        for compare in (operator.lt, operator.ne):
            assert_same(compare(x, number), np.array([compare(value, number) for value in values.tolist()]))
        assert_same(krnl.less(number, x), np.array([number < value for value in values.tolist()]))


@pytest.mark.parametrize("dtype", quick(FLOATS, "float32"))
def test_choosing_ops_keep_every_bit(device, dtype):
    x, y = pairs(dtype)
    a, b = x.astype(F64), y.astype(F64)
    assert_same(krnl.minimum(x, y), np.where((a < b) | np.isnan(a), x, y))
    assert_same(krnl.maximum(x, y), np.where((a > b) | np.isnan(a), x, y))
    assert_same(krnl.fmin(x, y), np.where((a < b) | np.isnan(b), x, y))
    assert_same(krnl.fmax(x, y), np.where((a > b) | np.isnan(b), x, y))
    assert_same(krnl.copysign(x, y), np.copysign(a, b).astype(dtype))
    assert_same(krnl.where(a < 1, x, y), np.where(a < 1, x, y))
    # Where x equals y, C and NumPy give y, but NumPy's f16 routine has given x.
    assert_same(krnl.nextafter(x, y), np.where(a == b, y, np.nextafter(x, y)))


def test_where_takes_any_condition_and_scalars(full_device):
    condition = np.float32([[0], [-0.0], [np.nan], [1e-45]])
    assert_same(krnl.where(condition, np.int8([1, 2]), 9), np.int8([[9, 9], [9, 9], [1, 2], [1, 2]]))
    assert_same(krnl.where([True, False], 1, 2.5), np.array([1, 2.5]))


def test_clip(full_device):
    x = np.float32([-np.inf, -2, 0.5, 3, np.inf, np.nan])
    for low, high in ((-1, 1), (None, 1), (-1, None), (None, None), (2, 1), (np.nan, 1), (0, np.nan), (x[::-1], 2)):
        assert_same(krnl.clip(x, low, high), np.clip(x, low, high))
    small = np.uint8([0, 7, 255])
    assert_same(krnl.clamp(small, min=-5, max=300), small)
    assert_same(krnl.clip(small, max=9), np.uint8([0, 7, 9]))


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_isclose(full_device, dtype):
    x, y = pairs(dtype)
    near = np.linspace(1 - 2e-5, 1 + 2e-5, 1001, dtype=dtype)
    x, y = np.append(x, 1000 * near), np.append(y, np.full_like(near, 1000))
    for options in ({}, {"equal_nan": True}, {"rtol": 0.5, "atol": 0.25}):
        assert_same(krnl.isclose(x, y, **options), np.isclose(x, y, **options))


@pytest.mark.parametrize("dtype", [F16, F32, F64, np.dtype("i4")], ids=str)
def test_nan_to_num(full_device, dtype):
    x = edges(dtype)
    for options in ({}, {"nan": 7, "posinf": 100}, {"neginf": -3}):
        assert_same(krnl.nan_to_num(x, **options), np.nan_to_num(x, **options))


def test_logical_ops_take_any_dtype(full_device):
    x, y = pairs(F32, np.dtype("i8"))
    for name in ("logical_and", "logical_or", "logical_xor"):
        assert_same(getattr(krnl, name)(x, y), getattr(np, name)(x, y))
    for scalar in (256, 0.5, 0):
        assert_same(krnl.logical_and(np.uint8([0, 1]), scalar), np.array([False, scalar != 0]))


# ---- Floats that are correctly rounded


def close_pairs(dtype):
    """Of like magnitude and with few bits set, so that many sums, products and quotients are exact ties."""
    random, count = np.random.default_rng(1), 20_000
    precision = {F16: 11, BF16: 8, F32: 24, F64: 53}[dtype]

    def values():
        kept = random.choice([2, precision // 2, precision // 2 + 1, precision], count)
        return (np.ldexp(random.integers(-(2**kept), 2**kept), random.integers(-3, 3, count) - kept)).astype(dtype)

    x, y = pairs(dtype)
    tiny = np.arange(1, 400, dtype=bits(x).dtype).view(dtype)  # Halving these gives the ties of a quotient.
    return np.concatenate([x, values(), tiny]), np.concatenate(
        [y, values(), np.resize(np.array([2, 0.5, 4], dtype), 399)]
    )


def through_f64(function, *operands):
    """A double has over twice the bits of a half, so rounding it again is rounding once."""
    if operands[0].dtype != BF16:
        return function(*operands)
    return cast_reference(function(*(x.astype(F64) for x in operands)), BF16)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "fmod", "remainder", "sqrt", "reciprocal"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_arithmetic_has_numpys_bits(full_device, dtype, name):
    function = getattr(np, name)
    operands = close_pairs(dtype)[: function.nin]
    flushable = operands if function.nin == 2 else ()
    assert_rounded(getattr(krnl, name)(*operands), through_f64(function, *operands), *flushable)


@pytest.mark.parametrize("dtype", [F16, F32, F64], ids=str)
def test_floor_divide_of_floats(full_device, dtype):
    x, y = close_pairs(dtype)
    wanted = x // y
    is_small = ~(abs(wanted) > 1000) | np.isinf(x) | (y == 0)
    assert_rounded(krnl.floor_divide(x[is_small], y[is_small]), wanted[is_small], x[is_small], y[is_small])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_ldexp(full_device, dtype):
    x = np.append(edges(dtype), random_bits(dtype, 50))[:, None]
    n = np.array([*range(-300, 300), *range(-1100, -1000), *range(1000, 1100), 2090, -2090, 2**32, -(2**63)])
    wanted = np.ldexp(x.astype(F64), np.clip(n, -5000, 5000))
    x, n = (np.ascontiguousarray(operand).ravel() for operand in np.broadcast_arrays(x, n))
    assert_rounded(krnl.ldexp(x, n), cast_reference(wanted.ravel(), dtype), x)


def nearest(exact, dtype):
    """A fraction, rounded once."""
    try:
        double = float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
    if dtype != F64 and double != exact and not bits(np.float64(double)) & 1:
        return math.nextafter(double, math.inf if exact > double else -math.inf)  # An odd double is never a tie.
    return double


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_fma_rounds_once(full_device, dtype):
    x, y = (operand[:6000] for operand in close_pairs(dtype))
    # Addends that cancel the rounded product, that are far too small for anything but breaking a tie, and any.
    z = np.choose(np.arange(len(x)) % 3, [bits(z) for z in (-(x * y), (x * 2.0**-100).astype(dtype), y[::-1])]).view(
        dtype
    )

    def fma(a, b, c):
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        return nearest(exact, dtype) if exact else a * b + c

    wanted = cast_reference(np.array(list(map(fma, *(operand.astype(F64).tolist() for operand in (x, y, z))))), dtype)
    assert_rounded(krnl.fma(x, y, z), wanted, x, y, z)


def test_lerp_reaches_its_ends(device):
    start, end = np.random.default_rng(0).standard_normal((2, 1000), F32) * np.float32([[1e6], [1e-3]])
    assert_same(krnl.lerp(start, end, 0), start)
    assert_same(krnl.lerp(start, end, 1), end)
