"""einsum beside NumPy's."""

import random

import numpy as np
import pytest

import krnl
from tests.support import BF16, DTYPES, assert_same, random_bits
from tests.support.products import assert_gradients, whole

LENGTHS = {"i": 2, "j": 3, "k": 4, "l": 5, "B": 3, "o": 1, "z": 0}


def operands_of(subscripts, dtype="f4"):
    """An ellipsis stands for two axes in the first operand, and for the last of them in the others."""
    terms = subscripts.replace(" ", "").partition("->")[0].split(",")
    letters = [term.replace("...", "B" if at else "iB") for at, term in enumerate(terms)]
    return [whole([LENGTHS[letter] for letter in term], dtype, seed) for seed, term in enumerate(letters)]


def assert_agrees(*arguments, **options):
    got = krnl.einsum(*arguments, **options).numpy()
    np.testing.assert_array_equal(got, np.einsum(*arguments, **options), strict=True, err_msg=str(arguments[0]))


@pytest.mark.parametrize(
    "subscripts",
    """ij; ji; ij->; ij->j; jj; jj->j; jij->ij; ; ,ij; ij,jk; ij, jk -> ki; j,j; i,j; ij,ij->ji; ij,kl->; ij,jk->k
    Bij,Bjk->Bik; iBj,jBk->kBi; ijk,kjl; jj,jk->k; ...j,...j; j...,...jk->k...; ...->...; io,ok; iz,zk; z,i->i
    kj,jB; ij,jk,kl; j,jk,k; ij,ij,ij->i; i,j,k,ijk""".replace("\n", ";").split(";"),
)
def test_subscripts(full_device, subscripts):
    assert_agrees(subscripts, *operands_of(subscripts))


def random_case(seed):
    """Subscripts with diagonals and ellipses, and operands that broadcast and are not in C order."""
    choose = random.Random(seed)
    lengths = {letter: choose.choice([1, 2, 2, 3, 3, 4]) for letter in "abcdE"}
    stack = [choose.randint(1, 3) for _ in range(choose.choice([0, 0, 1, 2]))]
    terms, operands = [], []
    for at in range(choose.randint(1, 4)):
        letters = choose.choices([*lengths], k=choose.randint(0, 4))
        own = {letter: 1 if choose.random() < 0.1 else length for letter, length in lengths.items()}
        shape = [own[letter] for letter in letters]
        if stack and choose.random() < 0.7:
            place = choose.randint(0, len(letters))
            letters.insert(place, "...")
            shape[place:place] = [choose.choice([1, n, n]) for n in stack[choose.randint(0, len(stack)) :]]
        terms.append("".join(letters))
        operands.append(whole(shape[::-1], seed=seed + at))
    used = sorted(set("".join(terms)) - {"."})
    result = choose.sample(used, choose.randint(0, len(used)))
    result.insert(choose.randint(0, len(result)), "...")
    return ",".join(terms) + choose.choice(["", "->" + "".join(result), "->" + "".join(result)]), operands


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 400), marks=pytest.mark.slow)], ids=str)
def test_random_subscripts(full_device, seeds):
    for subscripts, operands in map(random_case, seeds):
        got = krnl.einsum(subscripts, *(krnl.asarray(x).T for x in operands)).numpy()
        wanted = np.einsum(subscripts, *(x.T for x in operands))
        np.testing.assert_array_equal(got, wanted, strict=True, err_msg=subscripts)


def test_sublists(full_device):
    a, b = operands_of("ij,jk")
    assert_agrees(a, [30, 1], b, [1, 2])
    assert_agrees(a, [..., 51], b, (51, np.int64(0)), [0, ...])
    assert_agrees(a, [0, 1], [])


def test_a_diagonal_is_a_view(full_device):
    x = krnl.zeros((2, 2), "f32")
    krnl.einsum("ii->i", x)[...] = 1
    assert x.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "optimize", [False, True, "greedy", "optimal", ("greedy", 1), ["einsum_path", (1, 2), (0,), (0, 1)]], ids=str
)
def test_every_order_gives_the_same(full_device, optimize):
    assert_agrees("ij,jk,kl", *operands_of("ij,jk,kl"), optimize=optimize)


def test_the_order_avoids_a_large_intermediate(fresh_device):
    x = krnl.ones(4096, "f32")
    fresh_device.memory.limit = 16 << 20
    assert (krnl.einsum("i,j,j", x, x, x, optimize=False) == 4096).all()


@pytest.mark.parametrize(
    "dtype", [x if x in (bool, np.int8) else pytest.param(x, marks=pytest.mark.slow) for x in DTYPES], ids=str
)
@pytest.mark.parametrize("subscripts", ["ij->i", "ij,jk,kl->i", "ij,j->ij"])
def test_dtypes(full_device, subscripts, dtype):
    operands = operands_of(subscripts, dtype)
    if dtype.kind in "biu":
        operands = [random_bits(dtype, x.shape, seed) for seed, x in enumerate(operands)]
    wanted = np.einsum(subscripts, *(x.astype("f4") if x.dtype in (BF16, "f2") else x for x in operands)).astype(dtype)
    got = krnl.einsum(subscripts, *operands).numpy()
    assert (got.dtype, got.tolist()) == (dtype, wanted.tolist())


def test_halves_are_rounded_once(full_device):
    large, small = np.float16([[40000, 40000]] * 2), np.float16([2**-10] * 2)
    assert_same(krnl.einsum("ij,i->", large, small), np.float16(160000 / 1024))
    path = ["einsum_path", (0, 1), (0, 1)]
    assert_same(krnl.einsum("ij,j,i", large, np.float16([1, 1]), small, optimize=path), np.float16(160000 / 1024))
    assert_same(krnl.einsum("ij,ij", large, np.ones_like(large), dtype="f32"), np.float32(160000))


def test_dtype_and_out(full_device):
    a = np.int8([[100, 100], [-100, 50]])
    assert_agrees("ij,jk", a, a, dtype="int32")
    assert_agrees("ij,jk", a, a.astype("f4"))
    for subscripts in ("ij,jk", "ij,ij->ji", "ij,ik->kj"):
        out = krnl.zeros((2, 2), "i32")
        assert krnl.einsum(subscripts, a, a, out=out) is out
        assert_same(out, np.einsum(subscripts, a, a, out=np.zeros((2, 2), np.int32)))
    wanted = out.numpy().T
    assert_same(krnl.einsum("ji", out, out=out), wanted)
    with pytest.raises(TypeError, match="cannot cast float32 to int32"):
        krnl.einsum("i", np.float32([1]), dtype="i32")
    with pytest.raises(TypeError, match="cannot hold"):
        krnl.einsum("ij", a.astype("f4"), out=out)
    with pytest.raises(ValueError, match="out has the shape"):
        krnl.einsum("i,i->i", a[0], a[0], out=out)


@pytest.mark.parametrize(
    "subscripts", ["ij,ik", "ij,ij->ijk", "ij,ij->ii", "ij", "i,jk", "ijk,k", "ii,ij", "...,...->"]
)
def test_subscripts_that_do_not_fit(full_device, subscripts):
    shapes = (2, 3), (3, 4) if subscripts in ("ij,ik", "ijk,k") else (2, 3)
    with pytest.raises(ValueError, match=r"einsum .*(\(2, 3\) and \(\d, \d\)|the result repeats)"):
        krnl.einsum(subscripts, *map(krnl.ones, shapes))


def test_malformed_calls(full_device):
    x = krnl.ones(2)
    for arguments in [
        (),
        ("i",),
        ("1", x),
        ("..i", x),
        ("...i...", x),
        ("i->i->i", x),
        ("i-", x),
        (x, [52]),
        (x, [-1]),
    ]:
        with pytest.raises(ValueError, match="einsum"):
            krnl.einsum(*arguments)
    for optimize in ("best", 3, ["einsum_path", (0, 1)], ["einsum_path", (0, 7), (0, 1)]):
        with pytest.raises(ValueError, match="path"):
            krnl.einsum("i,i,i", x, x, x, optimize=optimize)


@pytest.mark.slow
@pytest.mark.parametrize("subscripts", ["jj", "jij->ij", "jj,jk->k", "iBj,jBk->kBi", "ij,jk,kl->i", "ij,oj->ij"])
def test_gradients(full_device, subscripts):
    assert_gradients(
        lambda *x: krnl.einsum(subscripts, *x), lambda *x: np.einsum(subscripts, *x), *operands_of(subscripts)
    )


def test_fused(full_device):
    def formula(a, b):
        return np.einsum("iBj,jBk->kBi", a + 1, b) * np.einsum("jjk->k", b)[:, None, None]

    a, b = operands_of("iBj,jBk")
    np.testing.assert_array_equal(krnl.fuse(formula)(a, b).numpy(), formula(a, b))
