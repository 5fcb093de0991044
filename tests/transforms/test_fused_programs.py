"""Random programs give the same plain and fused: results, dtypes, and what the arguments hold afterwards."""

import random

import numpy as np
import pytest

import krnl
from tests.support import assert_same

VIEWS = ["{a}.T", "{a}[::-1]", "{a}[1:]", "{a}[..., ::2]", "{a}[1]", "{a}[:, None]", "{a}.ravel()", "{a}.T.ravel()"]
VIEWS += ["{a}.reshape(2, -1)", "{a}.reshape(-1)[1:5]", "krnl.broadcast_to({a}, (2, *{a}.shape))", "{a}.view('i32')"]
VALUES = ["{a} + {b}", "{a} * s", "{a} - 2**k", "{a} ** k", "{a} < k * 100", "krnl.maximum({a}, {b})", "{a}.copy()"]
VALUES += ["{a}.astype('i32')", "{a}.max(-1, keepdims=True)", "({a} > 0).sum(0)", "({a} > {b}).cumsum()", "p['w']"]
VALUES += ["{a} * s if isinstance(s, float) else -{a}", "krnl.concatenate([{a}, {b}])", "{a}[[1, 0]]", "inner({a})"]
WRITES = ["{a} += {b}", "{a} *= k", "{a}[...] = {b}", "{a}[1:] = {a}[:-1]", "{a}[0] = s", "{a}[{a} > 1] = k"]
WRITES += ["krnl.neg({a}, out={b})", "p['w'] = p['w'] - {a}", "p['w'] += 1", "p['v'] = {a} * 2"]
# Each cuts a 4×4 argument from one of the vectors, so that arguments overlap in all ways.
CUTS = [
    lambda x: x[:16].reshape(4, 4),
    lambda x: x[:16].reshape(4, 4).T,
    lambda x: x[35:51].reshape(4, 4)[::-1],
    lambda x: x[17:57].reshape(4, 10)[:, 1:9:2],
    lambda x: x[60:80].reshape(4, 5)[:, :4].T,
    lambda x: krnl.broadcast_to(x[3:7], (4, 4)),
]
SCALARS = [(2, 2), (0.5, 1), (-3, -1), (np.float32(1.5), 3), (True, 0), (2.0, 2)]
NAMES = {"krnl": krnl, "inner": krnl.fuse(lambda x: x[::-1])}


def arguments_of(seed):
    choose = random.Random(seed)
    dtypes = [choose.choice(["f32", "f32", "i32", "i8", "bool"]) for _ in range(3)]
    bases = [krnl.asarray(np.arange(80) * (7 + at) % 11 - 4, dtype) for at, dtype in enumerate(dtypes)]
    x, y, w = (choose.choice(CUTS)(choose.choice(bases)) for _ in range(3))
    return bases, [x, choose.choice([y, y, y, x]), {"w": w}]


def function_of(lines, results):
    source = "\n    ".join(["def program(v0, v1, p, s, k):", *lines, f"return {', '.join(results)},"])
    exec(source, names := dict(NAMES))
    return names["program"], source


def program_of(seed, length):
    """Of lines that the plain function can run."""
    choose, lines, names = random.Random(seed), [], ["v0", "v1"]
    while len(lines) < length:
        template = choose.choice(choose.choice([VIEWS, VALUES, WRITES]))
        line = template.format(a=choose.choice(names[-3:]), b=choose.choice(names))
        new = [] if template in WRITES else [f"v{len(names)}"]
        line = " = ".join([*new, line])
        try:
            function_of([*lines, line], names)[0](*arguments_of(seed)[1], *SCALARS[0])
        except (TypeError, ValueError, IndexError):
            continue
        lines.append(line)
        names += new
    return function_of(lines, names[-3:])


def outcome(function, seed, scalars):
    bases, arguments = arguments_of(seed)
    try:
        results = function(*arguments, *scalars)
    except (TypeError, ValueError) as error:
        return type(error)
    return [x.numpy() for x in (*results, *bases, *arguments[2].values())]


def check(seed, length, calls):
    plain, source = program_of(seed, length)
    fused = krnl.fuse(plain)
    fused = fused if seed % 3 else krnl.fuse(lambda *arguments, inner=fused: inner(*arguments))
    for scalars in [SCALARS[0], *random.Random(seed).sample(SCALARS[1:], calls - 1)]:
        print(source, scalars)
        got, wanted = outcome(fused, seed, scalars), outcome(plain, seed, scalars)
        if isinstance(wanted, type):
            assert got is wanted
            continue
        assert not isinstance(got, type)
        for ours, theirs in zip(got, wanted, strict=True):
            assert_same(ours, theirs)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_random_programs(full_device, seed):
    check(seed, 6, calls=2)


def test_an_unused_op_still_refuses_its_number(full_device):
    fused, x = krnl.fuse(lambda x, k: (x**k, x + 1)[1]), krnl.arange(3)
    assert fused(x, 2).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="requires y >= 0"):
        fused(x, -1)


def test_random_programs_without_a_compiler(no_compiler):
    for seed in range(3):
        check(seed, 6, calls=2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 140))
def test_longer_random_programs(shared_devices, seed):
    with shared_devices["full" if seed % 2 else "minimal"]:
        check(seed, 10, calls=3)
