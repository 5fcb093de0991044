"""A short run through each kind of command and kernel, for the tests that watch a whole process."""

import numpy as np
import scipy.sparse

import krnl
from tests.support import DTYPES, assert_same, random_bits


def run(device):
    with device:
        values = random_bits(np.dtype("i4"), 3_000_001)
        x = krnl.asarray(values)
        for _ in range(5):
            x = krnl.affine(x, 3, 1)
            values = 3 * values + 1
        assert_same(krnl.neg(x, out=x), -values)

        del x
        device.memory.limit = 0  # Releases every buffer.
        device.memory.limit = None
        for dtype in DTYPES:
            assert_same(krnl.ones(5, dtype).astype("f64").astype(dtype), np.ones(5, dtype))
        for dtype in ("f16", "bf16", "f32", "f64"):
            assert_same(krnl.exp(krnl.zeros(9, dtype)).astype("i8"), np.ones(9, np.int8))
        assert_same(krnl.clz(krnl.arange(3)), np.int64([64, 63, 62]))
        _strided_kernels()
        _row_kernels()
        _products()
        _replays(device)
    device.close()


def _row_kernels():
    values = random_bits(np.dtype("i2"), (3, 9000))
    x = krnl.asarray(values)
    assert_same(x.sum(1), values.sum(1))  # In chunks.
    assert_same(x.argmax(0), values.argmax(0))
    assert_same(x.cumsum(), values.cumsum())
    assert_same(x[krnl.asarray([2, -3]), 1:9], values[[2, -3], 1:9])
    assert_same(krnl.softmax(krnl.zeros((3, 64), "f32")), np.full((3, 64), 1 / 64, np.float32))
    sparse = krnl.sparse.asarray(scipy.sparse.csr_array(values * (values > 0)))
    assert_same(sparse.max(1), values.max(1))
    assert_same(sparse.to_dense(), values * (values > 0))


def _strided_kernels():
    values = random_bits(np.dtype("u2"), (16, 16))
    x = krnl.asarray(values)
    assert_same(x.T + x[0], values.T + values[0])  # Tiled.
    assert_same(x[1:, 3], values[1:, 3])  # A strided load.
    x[:, ::2] = values[:, ::2] = 7  # A strided store.
    assert_same(x, values)

    # Too many axes for push constants: a uniform buffer, filled twice, or pieces where there is none.
    deep, wanted = x.reshape((2,) * 8), values.reshape((2,) * 8)
    assert_same(deep.T - deep + deep.T, wanted.T - wanted + wanted.T)

    # Too many inputs for the minimal profile's bindings.
    problem = krnl.Problem(dict.fromkeys("abcde", "u16"), operation="a + b + c + d + e")
    assert_same(krnl.ElementwiseKernel(problem)(x, x, x, x, x), 5 * values)

    # SPIR-V that krnl has edited: offsets, a length, an atomic, and arithmetic that was precise already.
    source = "void main() { precise float v = x[1] * x[x.length() - 1]; atomicAdd(y[1], int(v)); }"
    y = krnl.zeros(3, "i32")
    krnl.RawKernel(source, {"x": "f32"}, {"y": "i32"}, workgroup=2)(krnl.arange(5, dtype="f32")[1:], y[1:], grid=1)
    assert y.tolist() == [0, 0, 16]


def _products():
    """Halves go to the matrix units, where there are any. Sums of these values are exact."""
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 128, 128))
    for dtype in (np.float32, np.float16):
        x, y = krnl.asarray(a, dtype), krnl.asarray(b, dtype)
        assert_same(x @ y, (a @ b).astype(dtype))
        assert_same(x[1:, :77].T @ y[1:, 3:], (a[1:, :77].T @ b[1:, 3:]).astype(dtype))  # With edges.
        assert_same(x @ y[0], (a @ b[0]).astype(dtype))
        mean = krnl.scaled_dot_product_attention(x[:, :64], y[:, :64], krnl.ones((128, 64), dtype), is_causal=True)
        assert np.allclose(mean.numpy(), 1, 0.01)
        image = krnl.conv2d(x.reshape(1, 64, 16, 16), y[:, :64].reshape(128, 64, 1, 1))
        assert_same(image.reshape(128, 256), (b[:, :64] @ a.reshape(64, 256)).astype(dtype))
    sparse = krnl.sparse.asarray(scipy.sparse.csr_array(a), "f32")
    assert_same(sparse @ krnl.asarray(b, "f32"), (a @ b).astype(np.float32))


def _replays(device):
    x = krnl.zeros((2,) * 8, "i32")
    with krnl.capture() as graph:
        x += x.T + np.ones(2, np.int32)
    for _ in range(3):
        graph.replay()  # Several are in flight at once.
    del graph
    assert_same(x, np.full(x.shape, 15, np.int32))
    with krnl.capture() as kept:  # Still alive when its memory's neighbours are released.
        x += 1
    device.memory.limit = 0
    device.memory.limit = None
    kept.replay()
    assert_same(x, np.full(x.shape, 17, np.int32))
