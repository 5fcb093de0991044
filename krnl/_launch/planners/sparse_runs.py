"""The tables that share a sparse matrix's entries evenly among the invocations of shaders/kernels/sparse/.

Each row is a run of entries. A long row is cut into several, whose sums go to spare rows of the result, and are a run
of the next pass. A table holds a head of four words for each group of runs, then the runs, then each entry's column.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

Integers: TypeAlias = npt.NDArray[np.int64]

_LONGEST = 512  # Of a run.
_STRIP = 960  # With its last run, a strip then seldom has more than 1024 entries, which is one batch of loads.
_DEPTH = 32  # The most entries of a slot in a crew.
_WINDOW_BITS = 18
CREW, SPAN = 32, _STRIP + _LONGEST
LENGTH_BITS, STRIP_BITS = _LONGEST.bit_length(), _STRIP.bit_length()


class Pass(NamedTuple):
    heads: int
    run_words: int
    entries: int


class Table(NamedTuple):
    """What a plan needs to know of a table."""

    passes: tuple[Pass, ...]
    rows: int  # With the spare ones.


def most_words(rows: int, entries: int) -> int:
    """Bound the size of a table."""
    return entries + entries // 8 + 3 * rows + 256


def most_rows(rows: int, entries: int) -> int:
    """Bound `Table.rows`."""
    return rows + 4 * entries // _LONGEST


def arranged(indptr: Integers, indices: Integers, for_vector: bool) -> tuple[Table, npt.NDArray[np.uint32]]:
    """Make the table of a CSR pattern."""
    rows, run_count = len(indptr) - 1, 0
    starts, lengths, targets = indptr[:-1], np.diff(indptr), np.arange(rows)
    passes, all_heads, all_runs = list[Pass](), list[Integers](), list[Integers]()
    while len(starts):
        is_cut = lengths > _LONGEST
        counts = -(-lengths[is_cut] // _LONGEST)
        owners, before = np.repeat(np.flatnonzero(is_cut), counts), np.cumsum(counts) - counts
        spare = np.arange(len(owners))
        skipped = (spare - np.repeat(before, counts)) * _LONGEST
        cut = starts[owners] + skipped, np.minimum(lengths[owners] - skipped, _LONGEST), rows + spare
        # The longest runs go first, so that the dispatch does not end by waiting for them.
        joined = (np.concatenate([x, y[~is_cut]]) for x, y in zip(cut, (starts, lengths, targets), strict=True))
        heads, runs = (_strips if for_vector else _crews)(*joined)
        heads[:, 0] += run_count
        all_heads.append(heads)
        all_runs.append(runs)
        passes.append(Pass(len(heads), runs.size, int(lengths.sum())))
        starts, lengths, targets = rows + before, counts, targets[is_cut]
        rows, run_count = rows + len(owners), run_count + len(runs)
    words = np.concatenate([x.ravel() for x in (*all_heads, *all_runs, indices)], dtype=np.uint32, casting="unsafe")
    return Table(tuple(passes), rows), words


def _strips(starts: Integers, lengths: Integers, targets: Integers) -> tuple[Integers, Integers]:
    """Group neighbouring runs, so that each strip has about as many entries and rows together.

    A head has the first run, the span of entries above the number of runs, the first entry and the first target.
    A run is one word: its target and its start, both counted from the head's, and its length.
    """
    is_first = _changes((starts + targets) // _STRIP) | (np.diff(targets, prepend=targets[0]) < 0)
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(starts))
    offsets, rows = (x - np.repeat(x[firsts], counts) for x in (starts, targets))
    spans = (offsets + lengths)[firsts + counts - 1]
    heads = np.stack([firsts, spans << 16 | counts, starts[firsts], targets[firsts]], axis=1)
    return heads, (rows << STRIP_BITS | offsets) << LENGTH_BITS | lengths


def _crews(starts: Integers, lengths: Integers, targets: Integers) -> tuple[Integers, Integers]:
    """Group runs of like length, but only within a window, where they find each other's data in the cache.

    A head has the first run, the number of runs, log2 of the slots for each, and the window's first target.
    A run is two words: its start; and its target, counted from the head's, above its length.
    """
    teams = np.frexp(np.maximum(lengths - 1, 0) // _DEPTH)[1]
    keys = np.cumsum(_changes(starts >> _WINDOW_BITS) | _changes(targets >> _WINDOW_BITS)) * CREW - teams
    order = np.argsort(keys, kind="stable")
    starts, lengths, targets, teams, keys = (x[order] for x in (starts, lengths, targets, teams, keys))
    places = np.arange(len(keys))
    ranks = places - np.maximum.accumulate(places * _changes(keys))
    firsts = np.flatnonzero(ranks % (CREW >> teams) == 0)
    rows = targets % (1 << _WINDOW_BITS)
    heads = np.stack([firsts, np.diff(firsts, append=len(keys)), teams[firsts], (targets - rows)[firsts]], axis=1)
    return heads, np.stack([starts, rows << LENGTH_BITS | lengths], axis=1)


def _changes(values: Integers) -> npt.NDArray[np.bool_]:
    """Mark the first value, and each that differs from the one before."""
    return np.diff(values, prepend=values[0] - 1) != 0  # type: ignore[no-any-return]
