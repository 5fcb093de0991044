"""The programs that are measured, as NumPy's users write them.

Each takes a library's namespace, puts its inputs on the device, and returns the function that is timed.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .runner import TOLERANCES

Run = Callable[[], Sequence[Any]]

_CALLS = 100  # In one run of a small call.
_LENGTHS = range(1000, 1000 + (1 << 16))
_SHUFFLED = np.random.default_rng(0).permutation(_LENGTHS).tolist()
# All libraries draw on one supply, since what krnl has planned for one device may serve another.
_unseen_lengths = itertools.cycle(_SHUFFLED[_CALLS:])


class Case(NamedTuple):
    family: str
    title: str
    prepare: Callable[[Any], Run]
    target: float | None = None  # The speed to reach on an H100 through Kompute, as a ratio to PyTorch's.
    tolerance: float = TOLERANCES["f32"]


def _uniform(shape: int | tuple[int, ...], low: float = -1, high: float = 1, seed: int = 0) -> Any:
    return np.random.default_rng(seed).random(shape, np.float32) * (high - low) + low


def heat(xp: Any, side: int) -> Run:
    u = xp.asarray(_uniform((side, side), 0, 100))

    def run() -> list[Any]:
        for _ in range(20):
            u[1:-1, 1:-1] += 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
        return [u]

    return run


def adam(xp: Any, width: int) -> Run:
    shapes = [(width, width), (width,), (width, 4 * width), (4 * width,), (4 * width, width), (width,)] * 5
    weights = [xp.asarray(_uniform(shape, -0.02, 0.02, seed)) for seed, shape in enumerate(shapes)]
    grads = [xp.asarray(_uniform(shape, seed=100 + seed)) for seed, shape in enumerate(shapes)]
    means, squares = ([xp.zeros_like(w) for w in weights] for _ in range(2))
    rate, beta1, beta2, steps = 1e-3, 0.9, 0.999, itertools.count(1)

    def run() -> list[Any]:
        t = next(steps)
        for w, g, m, v in zip(weights, grads, means, squares, strict=True):
            m *= beta1
            m += (1 - beta1) * g
            v *= beta2
            v += (1 - beta2) * g * g
            w -= rate * (m / (1 - beta1**t)) / (xp.sqrt(v / (1 - beta2**t)) + 1e-8)
        return weights

    return run


def n_body(xp: Any, bodies: int) -> Run:
    position, mass = xp.asarray(_uniform((bodies, 3))), xp.asarray(_uniform(bodies, 0, 2 / bodies, seed=1))
    velocity, dt = xp.zeros_like(position), 0.01

    def run() -> list[Any]:
        for _ in range(5):
            apart = position[None, :, :] - position[:, None, :]
            pull = mass * ((apart * apart).sum(axis=2) + 0.01) ** -1.5
            velocity[:] += dt * (apart * pull[:, :, None]).sum(axis=1)
            position[:] += dt * velocity
        return [position, velocity]

    return run


def black_scholes(xp: Any, options: int) -> Run:
    ranges = (5, 30), (1, 100), (0.25, 10)
    spot, strike, years = (xp.asarray(_uniform(options, *ends, seed)) for seed, ends in enumerate(ranges))
    rate, sigma = 0.02, 0.3

    def cdf(x: Any) -> Any:
        return 0.5 * (1 + xp.erf(x / math.sqrt(2)))

    def run() -> list[Any]:
        spread = sigma * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + (rate + 0.5 * sigma**2) * years) / spread
        return [spot * cdf(d1) - strike * xp.exp(-rate * years) * cdf(d1 - spread)]

    return run


def k_means(xp: Any, count: int) -> Run:
    k, features = 8, 16
    # The clusters lie apart, so that no point's label hangs on a rounding.
    points = xp.asarray(_uniform((k, features), -4, 4)[np.arange(count) % k] + _uniform((count, features), seed=1))

    def run() -> list[Any]:
        centres = points[:k]
        for _ in range(3):
            labels = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2).argmin(axis=1)
            centres = xp.stack([points[labels == j].mean(axis=0) for j in range(k)])
        return [centres, labels]

    return run


def conjugate_gradients(xp: Any, unknowns: int) -> Run:
    at = np.arange(unknowns, dtype=np.float32)
    a = xp.asarray(1 / (1 + abs(at[:, None] - at) / 20) ** 2 + np.eye(unknowns, dtype=np.float32))
    b = xp.asarray(_uniform(unknowns))

    def run() -> list[Any]:
        x = xp.zeros_like(b)
        p = r = b - a @ x
        error = r @ r
        for _ in range(30):
            ap = a @ p
            alpha = error / (p @ ap)
            x += alpha * p
            r = r - alpha * ap
            error, previous = r @ r, error
            if error < 1e-12:
                break
            p = r + error / previous * p
        return [x]

    return run


def mlp_step(xp: Any, batch: int) -> Run:
    widths = 784, 512, 256, 10
    images = xp.asarray(_uniform((batch, widths[0])))
    one_hot = xp.asarray(np.eye(widths[-1], dtype=np.float32)[np.arange(batch) % widths[-1]])
    weights = [xp.asarray(_uniform(shape, seed=shape[0]) / shape[0] ** 0.5) for shape in itertools.pairwise(widths)]
    biases, rate = [xp.zeros_like(w[0]) for w in weights], 0.1

    def run() -> list[Any]:
        layers = [images]
        for w, b in zip(weights[:-1], biases[:-1], strict=True):
            layers.append(xp.tanh(layers[-1] @ w + b))
        logits = layers[-1] @ weights[-1] + biases[-1]
        odds = xp.exp(logits - xp.amax(logits, axis=1, keepdims=True))
        chances = odds / odds.sum(axis=1, keepdims=True)
        loss = -(one_hot * xp.log(chances + 1e-9)).sum() / batch

        grad = (chances - one_hot) / batch
        for w, b, x in zip(weights[::-1], biases[::-1], layers[::-1], strict=True):
            grad_w, grad_b = x.T @ grad, grad.sum(axis=0)
            if x is not images:
                grad = grad @ w.T * (1 - x * x)
            w -= rate * grad_w
            b -= rate * grad_b
        return [loss, *weights, *biases]

    return run


def edges(xp: Any, height: int, width: int) -> Run:
    """Gray, a Gaussian blur, and Sobel's filter."""
    image, taps = xp.asarray(_uniform((height, width, 3), 0, 1)), [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]

    def run() -> list[Any]:
        x: Any = 0.299 * image[..., 0] + 0.587 * image[..., 1] + 0.114 * image[..., 2]
        x = sum(tap * x[i : height - 4 + i] for i, tap in enumerate(taps))
        x = sum(tap * x[:, i : width - 4 + i] for i, tap in enumerate(taps))
        across, down = x[:, 2:] - x[:, :-2], x[2:] - x[:-2]
        gx = across[:-2] + 2 * across[1:-1] + across[2:]
        gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
        strength = xp.sqrt(gx**2 + gy**2)
        return [xp.clip(2 * strength / strength.max(), 0, 1)]

    return run


def monte_carlo(xp: Any, paths: int) -> Run:
    """The price of an option on a year's mean price."""
    normals, months, rate, sigma = xp.drawing("standard_normal", paths), 12, 0.02, 0.3

    def run() -> list[Any]:
        price, total = 100.0, 0.0
        for _ in range(months):
            price = price * xp.exp((rate - 0.5 * sigma**2) / months + sigma / math.sqrt(months) * normals())
            total = total + price
        return [math.exp(-rate) * xp.clip(total / months - 100, 0, None).mean().item()]

    return run


def life(xp: Any, side: int) -> Run:
    board = xp.asarray((_uniform((side, side)) > 0).astype(np.uint8))

    def run() -> list[Any]:
        for _ in range(10):
            column = board + xp.roll(board, 1, 0) + xp.roll(board, -1, 0)
            neighbours = column + xp.roll(column, 1, 1) + xp.roll(column, -1, 1) - board
            board[...] = (neighbours == 3) | ((board == 1) & (neighbours == 2))
        return [board]

    return run


def one_call(call: Callable[[Any, Any, Any], Any], side: int, xp: Any) -> Run:
    x, y = (xp.asarray(_uniform((side, side), 0, 1, seed)) for seed in range(2))

    def run() -> list[Any]:
        for _ in range(_CALLS):
            result = call(xp, x, y)
        return [result]

    return run


def changing_lengths(lengths: Callable[[], Iterator[int]], xp: Any) -> Run:
    x = xp.asarray(_uniform(_LENGTHS.stop))

    def run() -> list[Any]:
        for length in lengths():
            y = xp.exp(x[:length]) * 2 + 1
        return [y[: _LENGTHS.start]]

    return run


def _programs(shrink: int) -> Iterator[Case]:
    def case(title: str, program: Callable[..., Run], *sizes: int, target: float | None = None) -> Case:
        return Case("programs", title.format(*sizes), lambda xp: program(xp, *sizes), target)

    yield case("heat stencil, {0}x{0}", heat, 500 // shrink, target=1.2)
    yield case("heat stencil, {0}x{0}", heat, 3000 // shrink, target=1.5)
    yield case("Adam, 30 tensors {} wide", adam, 128 // shrink, target=1.2)
    yield case("n-body, {} bodies", n_body, 2000 // shrink, target=1.2)
    yield case("Black-Scholes, {} options", black_scholes, 300_000 // shrink**2, target=1.5)
    yield case("Black-Scholes, {} options", black_scholes, 30_000_000 // shrink**2, target=5)
    yield case("k-means, {} points", k_means, 200_000 // shrink**2)
    yield case("conjugate gradients, {} unknowns", conjugate_gradients, 4000 // shrink)
    yield case("MLP step, batch of {}", mlp_step, 256 // shrink)
    yield case("image filters, {}x{}", edges, 1080 // shrink, 1920 // shrink)
    # The libraries draw different numbers. `is_close` allows twice this, or 5 standard errors of the difference.
    paths = 1_000_000 // shrink
    yield case("Monte Carlo, {} paths", monte_carlo, paths)._replace(tolerance=6 / math.sqrt(paths))
    yield case("game of life, {0}x{0}", life, 2000 // shrink)


_SMALL_CALLS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "exp(x)": lambda xp, x, y: xp.exp(x),
    "x * 2": lambda xp, x, y: x * 2,
    "x += y": lambda xp, x, y: x.__iadd__(y),
    "x.sum()": lambda xp, x, y: x.sum(),
    "x.sum(axis=1)": lambda xp, x, y: x.sum(axis=1),
    "x[1:-1, 1:-1]": lambda xp, x, y: x[1:-1, 1:-1],
    "x[1:, 1:] + y[:-1, :-1]": lambda xp, x, y: x[1:, 1:] + y[:-1, :-1],
    "x.sum().item()": lambda xp, x, y: x.sum().item(),
}


def _calls(shrink: int) -> Iterator[Case]:
    for side, (name, call) in itertools.product((55, 1024 // shrink), _SMALL_CALLS.items()):
        target = 0.7 if name.endswith("item()") else 1
        yield Case("calls", f"{_CALLS} of {name}, {side}x{side}", functools.partial(one_call, call, side), target)
    for title, lengths in {
        f"3 ops on {_CALLS} different lengths": lambda: iter(_SHUFFLED[:_CALLS]),
        "3 ops on 20 lengths never seen": lambda: itertools.islice(_unseen_lengths, 20),
    }.items():
        yield Case("calls", title, functools.partial(changing_lengths, lengths), 1)


FAMILIES = {"programs": _programs, "calls": _calls}
