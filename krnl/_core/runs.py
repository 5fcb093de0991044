"""Runs: which sequences of queued calls repeat, and the merged kernels of those that do."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias
from weakref import ref

from .._base.cache import BoundedCache
from .._launch.executor import Call, Executable, Executor
from .._runtime.background import Worker
from .._runtime.pool import Storage
from .._runtime.steps import Launch
from .prepared import Prepared
from .registry import hooks

REPEATS = 3  # A run is merged once it has been seen so often.
_REMEMBERED_RUNS, _REMEMBERED_QUEUES = 1024, 512
_MAX_WAITING = 64

# A queued call: its kind, what the executor needs of it, the names of its operands and temporaries, and its output.
Queued: TypeAlias = tuple[Prepared, Call, Sequence[Hashable], ref[Storage]]

_flat = itertools.chain.from_iterable


class Run(NamedTuple):
    """Calls that feed one another, without their memory and scalars."""

    kinds: tuple[Prepared, ...]
    wiring: tuple[int, ...]  # For each operand and temporary of each call in turn, the first that has the same name.
    is_dropped: tuple[bool, ...]  # Each call's output.


class Step(NamedTuple):
    """One call of a merged kernel. It picks from all items of the run's calls, its scratch arrays and its constants."""

    executable: Executable
    addresses: Callable[[Sequence[Any]], Sequence[Any]]
    scalars: Callable[[Sequence[Any]], Sequence[bytes]]


class Merged(NamedTuple):
    """Fewer kernels that do what a run does."""

    steps: Sequence[Step]
    scratch: Sequence[int]  # The bytes of each array.
    constants: Sequence[bytes]

    @classmethod
    def of(
        cls, run: Run, steps: Sequence[tuple[Executable, Sequence[int], Sequence[int | bytes]]], scratch: Sequence[int]
    ) -> Merged:
        """A step names arrays by their place among the run's operands, or past those, among the scratch arrays.

        It names scalars by the number of their call, unless they are constants.
        """
        places, scalars, end = list[int](), [], 0
        for kind in run.kinds:
            scalars.append(end + 1)
            places += range(end + 2, end := end + 2 + _name_count(kind))
        places += range(end, end := end + len(scratch))
        constants = [x for _, _, own in steps for x in own if isinstance(x, bytes)]

        def step(executable: Executable, slots: Sequence[int], own: Sequence[int | bytes]) -> Step:
            at = [end + constants.index(x) if isinstance(x, bytes) else scalars[x] for x in own]
            return Step(executable, _picker([places[slot] for slot in slots]), _picker(at))

        return cls([step(*each) for each in steps], scratch, constants)


def _picker(places: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    return operator.itemgetter(*places) if len(places) > 1 else lambda items: [items[at] for at in places]


@dataclass(eq=False, slots=True)
class _Known:
    run: Run
    count: int = 0
    merged: Merged | None = None
    was_tried: bool = False


class Runs:
    def __init__(self, executor: Executor, owner: Callable[[], object]) -> None:
        """`owner` gives the device, which closes once it is dropped, or else None."""
        self._executor, self._owner = executor, owner
        self._known, self._pieces = BoundedCache(_REMEMBERED_RUNS), BoundedCache(_REMEMBERED_QUEUES)
        self._waiting: set[_Known] = set()  # To be merged.
        self.worker = Worker(self._merge_one)

    def unmerged(self, queued: Sequence[Queued]) -> list[Launch]:
        launches, of_call = [], self._executor.launches
        for each in queued:
            launches += of_call[each[1]]
        return launches

    def launches(self, queued: Sequence[Queued]) -> list[Launch]:
        """Return the dispatches of a queue, with merged ones for the runs that have them.

        A loop fills the queue in the same way each time, so it is cut into runs only once.
        """
        kinds, calls, names, weak_outputs = zip(*queued)  # noqa: B905 (a keyword makes it much slower)
        outputs = [output() for output in weak_outputs]  # Held, so that no scratch array takes the place of one.
        whole = kinds, _wiring(_flat(names)), tuple(map(operator.not_, outputs))
        if (pieces := self._pieces.find(whole)) is None:
            self._pieces.put(whole, pieces := self._cut(Run(*whole)))
        launches: list[Launch] = []
        of_call = self._executor.launches
        for piece, known in pieces:
            if known is None or known.merged is None:
                launches += _flat(map(of_call.__getitem__, calls[piece]))
                if known and not known.was_tried:
                    self._count(known)
                continue
            steps, sizes, constants = known.merged
            items = list(_flat(calls[piece]))
            if sizes:
                scratch = list(map(self._executor.engine.pool.allocate, sizes))
                items += [x.address for x in scratch]
            items += constants
            for executable, addresses, scalars in steps:
                launches += of_call[(executable, b"".join(scalars(items)), *addresses(items))]
        return launches

    def _cut(self, whole: Run) -> list[tuple[slice, _Known | None]]:
        """The calls of each run, with what is known of it; and those between the runs, with None."""
        kinds, wiring, is_dropped = whole
        ends = [0, *itertools.accumulate(map(_name_count, kinds))]
        pieces: list[tuple[slice, _Known | None]] = []
        for start, end in itertools.pairwise([*_starts(kinds, wiring), len(kinds)]):
            if end - start > 1:
                run = Run(kinds[start:end], _wiring(wiring[ends[start] : ends[end]]), is_dropped[start:end])
                pieces.append((slice(start, end), self._known.get(run, functools.partial(_Known, run))))
            else:
                is_joined = pieces and pieces[-1][1] is None
                pieces.append((slice(pieces.pop()[0].start if is_joined else start, end), None))
        return pieces

    def _count(self, known: _Known) -> None:
        known.count += 1
        if known.count >= REPEATS and known not in self._waiting and len(self._waiting) < _MAX_WAITING:
            self._waiting.add(known)
            self.worker.wake()

    def _merge_one(self) -> bool:
        waiting, device = self._waiting.copy(), self._owner()
        if not waiting or device is None or self._executor.engine.failure:
            return False
        known = max(waiting, key=lambda each: each.count)
        if not known.was_tried:
            known.was_tried = True
            known.merged = hooks.merge(self._executor, known.run)
        self._waiting.remove(known)
        return True


def run_starts(queued: Sequence[Queued]) -> list[int]:
    return _starts([each[0] for each in queued], [name for each in queued for name in each[2]])


def _starts(kinds: Sequence[Prepared], names: Sequence[Hashable]) -> list[int]:
    """The first call of each run. A run takes in all calls between a write and a use of what was written."""
    writers: dict[Hashable, int] = {}
    starts, end = [], 0
    for at, kind in enumerate(kinds):
        own, end = names[end : end + len(kind.operands)], end + _name_count(kind)
        first = min([writers.get(name, at) for name in own])
        starts.append(at)
        while starts[-1] > first:
            starts.pop()
        writers[own[-1]] = at
    return starts


def _name_count(kind: Prepared) -> int:
    return len(kind.operands) + len(kind.plan.temporaries)


def _wiring(names: Iterable[Hashable]) -> tuple[int, ...]:
    firsts: dict[Hashable, int] = {}
    return tuple(map(firsts.setdefault, names, itertools.count()))
