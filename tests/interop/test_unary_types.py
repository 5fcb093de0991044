"""SystemDS's 56 types, dense and sparse, against NumPy."""

import numpy as np
import pytest
import scipy.sparse
import scipy.special

import krnl
from krnl import UnaryType

SCALARS = {
    "EXP": np.exp,
    "POW2": lambda x: x * x,
    "MULT2": lambda x: x + x,
    "SQRT": np.sqrt,
    "LOG": np.log,
    "LOG_NZ": lambda x: np.where(x == 0, 0, np.log(x)),
    "ABS": np.abs,
    "ROUND": lambda x: np.floor(x + 0.5),
    **{name.upper(): getattr(np, name) for name in ("ceil", "floor", "sign", "sin", "cos", "tan")},
    **{name.upper(): getattr(np, name) for name in ("asin", "acos", "atan", "sinh", "cosh", "tanh")},
    "SPROP": lambda x: x * (1 - x),
    "SIGMOID": scipy.special.expit,
}
*FIRST_VECTORS, SPROP, SIGMOID = (name for name in SCALARS if name != "LOG_NZ")
ROWS, COLUMNS = np.array([3, 0, 1]), np.array([2, 7, 0])
# In the order of their declaration.
REFERENCES = {
    "LOOKUP_R": lambda x: x[ROWS, 0],
    "LOOKUP_C": lambda x: x[0, COLUMNS],
    "LOOKUP_RC": lambda x: x[ROWS, COLUMNS],
    "LOOKUP0": lambda x: x[0, 0],
    "ROW_SUMS": lambda x: x.sum(1),
    "ROW_SUMSQS": lambda x: (x * x).sum(1),
    "ROW_COUNTNNZS": lambda x: np.count_nonzero(x, axis=1),
    "ROW_MEANS": lambda x: x.mean(1),
    "ROW_MINS": lambda x: x.min(1),
    "ROW_MAXS": lambda x: x.max(1),
    **{f"VECT_{name}": SCALARS[name] for name in FIRST_VECTORS},
    "VECT_CUMSUM": lambda x: x.cumsum(1),
    "VECT_CUMMIN": lambda x: np.minimum.accumulate(x, 1),
    "VECT_CUMMAX": lambda x: np.maximum.accumulate(x, 1),
    **{f"VECT_{name}": SCALARS[name] for name in (SPROP, SIGMOID)},
    **SCALARS,
}
MATRIX = np.array(
    [
        [0.5, -2.5, 0, 0.25, 0, 2.5, 0, -0.75],
        [3, 2, 0.125, 1, 4, 0.5, 7, 6],
        [0, 0, 0, 0, 0, 0, 0, 0],
        [-1, 0, -3, np.nan, 0, 0, 1, 0],
        [-1, -2, 0, -0.5, -4, -5, -6, -7],
    ]
)


def test_members_and_their_order():
    assert [(member.name, member.value) for member in UnaryType.values()] == list(
        zip(REFERENCES, range(56), strict=True)
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", REFERENCES)
def test_each_type(device, name, is_sparse):
    x = krnl.sparse.asarray(scipy.sparse.csr_array(MATRIX), "f32") if is_sparse else krnl.asarray(MATRIX, "f32")
    keywords = {"row": ROWS, "col": krnl.asarray(COLUMNS)} if name.startswith("LOOKUP") else {}
    got = krnl.unary(UnaryType[name], x, **keywords)
    with np.errstate(all="ignore"):
        wanted = REFERENCES[name](MATRIX)
    assert (got.shape, got.dtype) == (wanted.shape, np.int64 if name == "ROW_COUNTNNZS" else np.float32)
    np.testing.assert_allclose(got.numpy(), wanted, 3e-7)


def test_lookups_in_a_vector(full_device):
    x = [10, 11, 12]
    assert krnl.unary(UnaryType.LOOKUP_R, x, row=2).item() == 12
    assert krnl.unary(UnaryType.LOOKUP_C, x, col=[1, 9], mode="clip").numpy().tolist() == [11, 12]
    assert krnl.unary(UnaryType.LOOKUP0, x).item() == 10
    with pytest.raises(IndexError, match="index 3 is out of range"):
        krnl.unary(UnaryType.LOOKUP_R, x, row=3)
    with pytest.raises(TypeError, match="needs row= and col="):
        krnl.unary(UnaryType.LOOKUP_RC, [x], row=0)
    with pytest.raises(ValueError, match="takes a matrix"):
        krnl.unary(UnaryType.LOOKUP_RC, x, row=0, col=0)


def test_methods():
    def names(method):
        return " ".join(member.name for member in UnaryType if method(member))

    assert names(UnaryType.is_scalar_lookup) == "LOOKUP_R LOOKUP_C LOOKUP_RC LOOKUP0"
    assert names(UnaryType.is_vector_scalar_primitive).split() == list(REFERENCES)[10:34]
    assert names(UnaryType.is_sparse_safe_scalar) == "POW2 MULT2 ABS ROUND CEIL FLOOR SIGN SIN TAN SPROP"
    assert names(UnaryType.is_not_supported_by_spoof_cuda).split() == list(REFERENCES)[29:34]
    words = [UnaryType[name].get_vector_primitive_name() for name in ("VECT_POW2", "ROW_SUMS", "LOG_NZ")]
    assert words == ["Pow2", "Sums", "Nz"]
    assert (UnaryType.contains("EXP"), UnaryType.contains("exp"), UnaryType.value_of("SIGMOID")) == (True, False, 55)
    for call in (UnaryType.EXP.get_vector_primitive_name, UnaryType.EXP.get_vector_add_primitive):
        with pytest.raises(ValueError, match="EXP"):
            call()
    with pytest.raises(ValueError, match="no UnaryType"):
        UnaryType.value_of("exp")


def test_the_add_primitive(full_device):
    out = krnl.ones((1, 3), "f32")
    assert UnaryType.VECT_CUMSUM.get_vector_add_primitive()(np.float32([[1, 2, 3]]), out) is out
    UnaryType.VECT_POW2.get_vector_add_primitive()(krnl.sparse.asarray(scipy.sparse.csr_array([[0, 0, 2.0]])), out)
    assert out.numpy().tolist() == [[2, 4, 11]]
