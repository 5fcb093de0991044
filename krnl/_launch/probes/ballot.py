"""Deciding whether a device's radix sorts rank by subgroup ballots, which ends with a trial of their results."""

from __future__ import annotations

import numpy as np

from ..._base.dtypes import U32
from ..._base.errors import CompileError
from ..._base.layout import contiguous
from ..._codegen import cache, sort_kernels
from ..._runtime.capabilities import Features, lacking
from ..._runtime.engine import Engine
from ..executor import Executor
from ..plan import Operand
from ..planners.order import Order
from ..planners.sorting import Results, SortPlanner
from .trial import run_trial

_SUBGROUP_SIZES = (8, 16, 32, 64)  # The shader looks at two words of a ballot, and smaller tiles would not pay.
_LENGTH = 20_001  # Several tiles, and a part of one.


def ranks_by_ballot(engine: Engine, features: Features) -> bool:
    if lacking(features, sort_kernels.BALLOT_NEEDS) or features.subgroup_size not in _SUBGROUP_SIZES:
        return False
    if not all(cache.is_available(sort_kernels.distribute(wide, True).kernel) for wide in (False, True)):
        return False
    try:
        return gives_right_results(engine, features)
    except CompileError:
        return False


def gives_right_results(engine: Engine, features: Features) -> bool:
    # Scattered digits, and among them runs in which all of a subgroup are peers.
    at = np.arange(_LENGTH)
    keys = np.where(at // 500 % 3, at**2 // 7, at // 100).astype(np.uint32) % sort_kernels.DIGITS
    found, layout = np.zeros_like(keys), contiguous((1, _LENGTH))

    executor = Executor(engine, features)
    planner, order = SortPlanner(executor.caps, by_ballot=True), Order(U32, low_bits=sort_kernels.DIGIT_BITS)
    planner.radix(Operand(0, layout, U32), order, Results(None, Operand(1, layout, U32), _LENGTH))
    run_trial(executor, planner.plan, keys, found)
    return np.array_equal(found, np.argsort(keys, kind="stable"))
