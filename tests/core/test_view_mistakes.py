"""Bad indices, shapes and outputs get a clear error, and nothing is written."""

import numpy as np
import pytest

import krnl
from tests.support import assert_same
from tests.support.strategies import twins


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x[2]", IndexError, "index 2 is out of range for axis 0, of length 2"),
        ("x[None, :, -4] = 0", IndexError, "out of range for axis 1"),
        ("x[0, 0, 0]", IndexError, "too many indices"),
        ("x[..., 0, ...]", IndexError, "only one"),
        ("x[1.0]", IndexError, "only integers"),
        ("x[krnl.asarray(1.0)]", IndexError, "only integers"),
        ("x[::0]", ValueError, "step cannot be zero"),
        ("x[np.ones(3, bool)] = 0", IndexError, "mask of shape"),
        ("x[np.ones(2, bool)] = [1, 2]", ValueError, "cannot be broadcast"),
        ("x[np.ones(2, bool)] = 256", ValueError, "outside the range"),
        ("x[0] = -1", OverflowError, "outside the range"),
        ("x[0] = [1, 2, 300]", ValueError, "out of bounds"),
        ("x[0] = np.nan", ValueError, "not a whole number"),
        ("x[0] = 'a'", TypeError, "no dtype"),
        ("x[0] = [1, 2]", ValueError, r"\(2,\) cannot be broadcast to \(3,\)"),
        ("x[0] = x", ValueError, r"\(2, 3\) cannot be broadcast to \(3,\)"),
        ("x += x.T", ValueError, "cannot be broadcast together"),
        ("x[0] += x", ValueError, "out has the shape"),
        ("x += 0.5", TypeError, "out cannot hold"),
        ("krnl.broadcast_to(x, (2, 2, 3))[0] = 0", ValueError, "broadcast view"),
        ("krnl.neg(x, out=krnl.broadcast_to(x[0], (2, 3)))", ValueError, "broadcast view"),
        ("krnl.cast(x, 'u8', out=krnl.broadcast_to(x[0], (3, 2, 3))[0])", ValueError, "broadcast view"),
        ("krnl.broadcast_to(x, 3)", ValueError, "cannot be broadcast"),
        ("x.reshape(4, -1)", ValueError, "6 elements cannot have the shape"),
        ("x.reshape(-1, -1)", ValueError, "6 elements cannot have the shape"),
        ("x.reshape(-2, -3)", ValueError, "6 elements cannot have the shape"),
        ("x.reshape(2.0, 3)", TypeError, "a shape is"),
        ("x.T.reshape(6, copy=False)", ValueError, "without a copy"),
        ("x.transpose(0)", ValueError, "name all 2 axes"),
        ("x.transpose(0, 0)", ValueError, "repeated axis"),
        ("krnl.flip(x, 2)", IndexError, "out of bounds"),
        ("x.squeeze(0)", ValueError, "length 1"),
        ("x.view((3, 2))", TypeError, "use reshape"),
        ("x.view('u16')", ValueError, "multiples of 2 bytes"),
        ("x[0, 1:].view('u16')", ValueError, "multiples of 2 bytes"),
        ("x.T.view('u16')", ValueError, "contiguous last axis"),
        ("krnl.concatenate([])", ValueError, "at least one"),
        ("krnl.concatenate([x, x.T])", ValueError, "may differ only along axis 0"),
        ("krnl.concatenate([x, x[0]])", ValueError, "may differ only along axis 0"),
        ("krnl.concatenate([x, x], (0, 1))", TypeError, "one integer"),
        ("krnl.stack([x, x], None)", TypeError, "one integer"),
        ("krnl.stack([x, x[:1]])", ValueError, "must all be the same"),
        ("list(x[0, 0])", TypeError, "0-d"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(full_device, statement, error, message):
    x, values = twins("u1", (2, 3))
    with pytest.raises(error, match=message):
        exec(statement, {"x": x, "krnl": krnl, "np": np})
    assert_same(x, values)


def test_arrays_of_two_devices_do_not_mix(shared_devices):
    x, y = (krnl.ones(2, bool, shared_devices[name]) for name in ("full", "minimal"))
    for call in (lambda: x & y, lambda: x.__setitem__(..., y), lambda: x.__setitem__(y, 0), lambda: krnl.stack([x, y])):
        with pytest.raises(ValueError, match="different devices"):
            call()
