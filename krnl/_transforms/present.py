"""Computing a traced array at once, for a function under `grad` whose shapes depend on its values."""

from __future__ import annotations

from .._core.bind import tracing
from .._core.view import View
from .structure import program_for
from .trace import current_trace


def present_values(view: View) -> View | None:
    """The values that a view has now; or None in a trace that will serve later calls, which may have other values."""
    if (trace := current_trace()) is None:
        return view
    if not trace.serves_one_call:
        return None
    ref = trace.ref(view)
    with tracing(None):
        return program_for(trace.device, trace.leaves, [ref]).run(trace.device, trace.leaves, ())[0]
