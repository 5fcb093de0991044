"""Random programs of plain calls, with views, aliases and writes in place, that run on krnl and on NumPy."""

import random
import threading

import numpy as np

import krnl

NAMES = "abcde"
# Each takes a square to a view of the same shape, or to one that broadcasts to it.
SQUARE_VIEWS = ("{}", "{}", "{}", "{}", "{}.T", "{}[::-1]")
SPREAD_VIEWS = ("{}[0]", "{}[:, -1:]", "{}[1, 1]", "row")
WINDOWS = ("wide[1:-1, 1:-1]", "wide[2:, 1:-1]", "wide[:-2, 2:]", "wide[1:-1, 1:-1]")


def source(seed, length=7):
    """The text of a loop's body."""
    rng = random.Random(seed)

    def square():
        return rng.choice(WINDOWS) if rng.random() < 0.15 else rng.choice(SQUARE_VIEWS).format(rng.choice(NAMES))

    def operand(depth):
        return rng.choices(
            [expression(depth), rng.choice(SPREAD_VIEWS).format(rng.choice(NAMES)), "2", "(row * 3 - 1)"], [6, 1, 2, 1]
        )[0]

    def expression(depth):
        if depth == 0:
            return square()
        first, second = expression(depth - 1), operand(rng.randrange(depth))
        forms = [
            *(f"({first} {sign} {second})" for sign in "++-*"),
            f"xp.where({first} > {second}, {square()}, 1)",
            f"({first} + {first})",
            f"(-{first}).T",
            f"({square()} - {first}.sum({rng.choice([0, 1, None])}, keepdims=True, dtype=dtype))",
            f"({first}.reshape(-1) * 3).reshape(a.shape)",
        ]
        return rng.choices(forms, [4, 4, 4, 4, 2, 1, 1, 2, 1])[0]

    def statement():
        name, value = rng.choice(NAMES), expression(rng.randint(1, 3))
        forms = [
            f"{name} = {value}",
            f"{name} += {value}",
            f"{square()}[...] -= {value}",
            f"{square()}[...] = {value}",
            f"{name} = {square()}",
            f"{name} = xp.zeros_like(a); {name}[1:] = {value}[:-1]",
            f"{name}[{rng.choice(NAMES)} > 1] = 0",
            f"{name}[...] = 1",
            f"seen.append({value}[0, 1].item())",
            value,
        ]
        return rng.choices(forms, [8, 5, 3, 3, 1, 1, 1, 1, 1, 1])[0]

    return "\n".join(statement() for _ in range(length))


def run(xp, body, dtype, side, steps):
    """All that the program can see at its end, on the host."""
    rng = np.random.default_rng(0)
    shapes = dict.fromkeys(NAMES, (side, side)) | {"wide": (side + 2, side + 2), "row": (side,)}
    scope = {name: xp.asarray(rng.uniform(-2, 2, shape).astype(dtype)) for name, shape in shapes.items()}
    scope |= {"xp": xp, "dtype": dtype, "seen": []}
    for _ in range(steps):
        exec(body, scope)
    return [*(np.asarray(scope[name]) for name in shapes), np.array(scope["seen"], dtype)]


def finish_merging():
    for thread in threading.enumerate():
        if thread.name == "krnl-background":
            thread.join()


def compare(queued, plain, seed, dtype, side=9, steps=2):
    """Check a program before and after its runs are merged. Returns its dispatches at last, and those with no queue."""
    body = source(seed)

    def counted(device):
        with device:
            before = device.stats.dispatches
            return run(krnl, body, dtype, side, steps), device.stats.dispatches - before

    expected, unmerged = counted(plain)
    if np.dtype(dtype).kind == "i":
        assert all(map(np.array_equal, expected, run(np, body, dtype, side, steps))), body
    for _ in range(5):
        finish_merging()
        results, dispatches = counted(queued)
        for ours, theirs in zip(results, expected, strict=True):
            is_nan = theirs != theirs
            assert np.array_equal(ours != ours, is_nan), body
            assert ours[~is_nan].tobytes() == theirs[~is_nan].tobytes(), body
    return dispatches, unmerged
