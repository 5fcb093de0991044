"""The roots."""

import mpmath as mp

from ..items import Constant, Item

FILES: dict[str, list[Item]] = {
    "f32_roots": [Constant("CUBE_ROOT_POWER", mp.mpf(1) / 3)],
    "f64_roots": [Constant("CUBE_ROOT_POWER64", mp.mpf(1) / 3)],
}
