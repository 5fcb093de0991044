"""Arrays to and from other libraries."""

import ctypes

import numpy as np
import pytest

import krnl
from tests.support import BF16, DTYPES, assert_same, random_bits


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldProducer(OnlyDLPack):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_both_ways(full_device, dtype):
    for shape in [(), (0, 2), (3, 5)]:
        values = random_bits(dtype, shape)
        x = krnl.asarray(values).T
        assert_same(krnl.from_dlpack(OnlyDLPack(x)), values.T)
        if dtype != BF16:
            assert_same(np.from_dlpack(x, device="cpu"), values.T)
            assert_same(np.from_dlpack(OldProducer(x)), values.T)
            for producer in (values.T, OnlyDLPack(values.T), OldProducer(values.T)):
                assert_same(krnl.from_dlpack(producer), values.T)
                assert_same(krnl.asarray(producer), values.T)


def test_the_consumer_owns_its_copy(full_device):
    x = krnl.ones(2)
    np.from_dlpack(x, copy=True)[0] = 5
    assert x.tolist() == [1, 1]
    assert x.__dlpack_device__()[0] == 7
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = x.__dlpack__(max_version=(1, 0))
    address = address_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    assert ctypes.c_uint64.from_address(address + 24).value == 2  # The flags say "copied", and not "read-only".


@pytest.mark.parametrize("wanted", [None, (1, 0)])
def test_the_capsule_says_that_it_is_on_the_host(full_device, wanted):
    x = krnl.ones(2)
    capsule = x.__dlpack__(dl_device=wanted)
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = address_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    assert list((ctypes.c_int32 * 2).from_address(address + 8)) == [1, 0]
    with pytest.raises(BufferError, match="only to the host"):
        x.__dlpack__(dl_device=x.__dlpack_device__())


def test_what_cannot_be_shared_is_refused(full_device):
    x = krnl.ones(2)
    assert krnl.from_dlpack(x, copy=False) is x
    for call in (
        lambda: np.from_dlpack(x, copy=False),
        lambda: x.__dlpack__(dl_device=(2, 0)),
        lambda: krnl.from_dlpack(np.ones(2), copy=False),
    ):
        with pytest.raises(BufferError, match="pass"):
            call()
    with pytest.raises(AttributeError, match="asarray"):
        krnl.from_dlpack([1])


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_pytorch(full_device, dtype):
    import torch

    values = random_bits(dtype, (3, 8))
    tensor = torch.from_numpy(values.view(np.uint8)).view(getattr(torch, dtype.name))
    for convert in (krnl.asarray, krnl.from_dlpack):
        assert_same(convert(tensor.T[::2]), values.T[::2])
    for exported in (torch.from_dlpack(krnl.asarray(values)), torch.from_dlpack(krnl.asarray(values), device="cpu")):
        assert (exported.dtype, exported.view(torch.uint8).numpy().tobytes()) == (tensor.dtype, values.tobytes())


@pytest.mark.slow
@pytest.mark.toolchain
def test_a_tensor_is_read_as_it_prints(full_device):
    import torch

    weights = torch.tensor([1.5, -2], dtype=torch.bfloat16, requires_grad=True)
    assert_same(krnl.neg(weights), np.array([-1.5, 2], BF16))
    assert krnl.asarray(torch.tensor([2j]).conj().imag).tolist() == [-2]


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype.itemsize < 8], ids=str)
def test_jax(full_device, dtype):
    import jax.numpy as jnp

    values = random_bits(dtype, (3, 8))
    for convert in (krnl.asarray, krnl.from_dlpack):
        assert_same(convert(jnp.asarray(values)), values)
    assert_same(np.asarray(jnp.asarray(krnl.asarray(values))), values)
