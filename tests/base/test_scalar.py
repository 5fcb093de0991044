import copy
import json
import math
import pickle

import numpy as np
import pytest

from krnl import ScalarElem, ScalarType
from tests.support import BF16, NUMERIC, assert_same, cast_reference, hard_values

T = ScalarType


def test_types_have_upstreams_numbers_and_names():
    names = ["U8", "I8", "U16", "I16", "F16", "BF16", "U32", "I32", "F32", "U64", "I64", "F64"]
    assert [(int(kind), str(kind), f"{kind}") for kind in T] == [(i + 1, name, name) for i, name in enumerate(names)]
    assert [kind.size for kind in T] == [1, 1, 2, 2, 2, 2, 4, 4, 4, 8, 8, 8]
    assert T.BF16.dtype == BF16
    assert T("bf16") is T("BF16") is T(6) is T.from_json('"bf16"') is T.from_json(T.BF16.to_json())


@pytest.mark.parametrize("name", ["Bf16", "bool", "float", 0, 13])
def test_other_names_are_no_types(name):
    with pytest.raises(ValueError, match="ScalarType"):
        T(name)


@pytest.mark.parametrize("kind", T)
def test_zero_and_one(kind):
    assert (ScalarElem.zero(kind).value, ScalarElem.one(kind).value) == (0, 1)
    assert ScalarElem.one(kind).scalar_type is kind
    assert ScalarElem.one(kind).as_bytes() == np.ones(1, kind.dtype).tobytes()


@pytest.mark.parametrize("source", NUMERIC, ids=str)
def test_casts_follow_the_rules(source):
    values = hard_values(source)[::5]
    elements = [ScalarElem(value) for value in values]
    for target in NUMERIC:
        assert_same(np.array([element.cast(target) for element in elements], target), cast_reference(values, target))


def test_type_comes_from_the_value():
    values = (1, 1.5, np.uint16(3), np.float32(2), BF16.type(1), ScalarElem(1, T.I8))
    assert [ScalarElem(value).scalar_type for value in values] == [T.I64, T.F64, T.U16, T.F32, T.BF16, T.I8]


@pytest.mark.parametrize(
    ("value", "kind", "error"),
    [
        (256, T.U8, ValueError),
        (-1, T.U64, ValueError),
        (1.5, T.I32, ValueError),
        (math.nan, T.I32, ValueError),
        (math.inf, T.I64, ValueError),
        ("1", T.F32, TypeError),
        (1j, T.F32, TypeError),
        (1, "bool", TypeError),
    ],
)
def test_construction_loses_nothing(value, kind, error):
    with pytest.raises(error):
        ScalarElem(value, kind)


def test_equality_needs_the_same_type_and_compares_values():
    assert ScalarElem(1, T.U8) != ScalarElem(1, T.I8)
    assert ScalarElem(math.nan, T.F32) != ScalarElem(math.nan, T.F32)
    assert len({ScalarElem(0.0, T.F16), ScalarElem(-0.0, T.F16)}) == 1


def test_bits_and_try_into():
    assert ScalarElem(-1, T.I8).to_scalar_bits() == ScalarElem(255, T.U8)
    assert ScalarElem(1, T.F64).to_scalar_bits() == ScalarElem(0x3FF << 52, T.U64)
    assert_same(ScalarElem(1, T.U8).try_into(np.uint8), np.uint8(1))
    with pytest.raises(TypeError, match="cast"):
        ScalarElem(1, T.U8).try_into(T.U16)


@pytest.mark.parametrize(
    ("element", "text"),
    [
        (ScalarElem(1.5, T.F32), '{"F32":1.5}'),
        (ScalarElem(0.1, T.F32), '{"F32":0.1}'),
        (ScalarElem(1, T.F16), '{"F16":15360}'),
        (ScalarElem(1, T.BF16), '{"BF16":16256}'),
        (ScalarElem(-0.0, T.F64), '{"F64":-0.0}'),
        (ScalarElem(2**64 - 1, T.U64), '{"U64":18446744073709551615}'),
    ],
)
def test_json_is_serdes(element, text):
    assert element.to_json() == text
    assert ScalarElem.from_json(text).as_bytes() == element.as_bytes()


@pytest.mark.parametrize("dtype", NUMERIC, ids=str)
def test_json_copy_and_pickle_keep_the_bits(dtype):
    for element in map(ScalarElem, hard_values(dtype)[::7]):
        if math.isfinite(element.value):
            json.loads(element.to_json())
            for twin in (
                ScalarElem.from_json(element.to_json()),
                pickle.loads(pickle.dumps(element)),
                copy.copy(element),
            ):
                assert (twin.scalar_type, twin.as_bytes()) == (element.scalar_type, element.as_bytes())


def test_json_rounds_a_decimal_once():
    # Through a double, this lands on the tie between two f32 and then goes down.
    assert ScalarElem.from_json('{"F32":1.00000005960464477539062500001}').value == 1 + 2.0**-23


@pytest.mark.parametrize(
    "text",
    ['{"U8":256}', '{"I8":1.5}', '{"F16":1.0}', '{"F32":1e39}', '{"F64":1e999999999}', '{"F32":null}', '{"F32":NaN}',
     '{"U8":true}', '{"U8":1,"U8":2}', '{"U9":1}', '[["U8",1]]', "{}", "1", "{"],
)  # fmt: skip
def test_bad_json_is_refused(text):
    with pytest.raises(ValueError, match=r"."):
        ScalarElem.from_json(text)


def test_json_has_no_infinity():
    with pytest.raises(ValueError, match="to_scalar_bits"):
        ScalarElem(math.inf, T.F32).to_json()
