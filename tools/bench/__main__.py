from __future__ import annotations

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np

from krnl import KrnlError, _dtypes
from krnl._dtypes import DType
from krnl._runtime import choice
from tools import bench, peers

from .cases import FAMILIES, HEADLINE, Case
from .libraries import Krnl, Library, NumPy, Torch
from .timing import seconds_per_call

CASES = {name: case for family in FAMILIES.values() for name, case in family.items()}


def measure(name: str, case: Case, dtype: DType, size: int, libraries: list[Library]) -> dict[str, float]:
    """GB/s by library, for those that have the case."""
    speeds, samples = {}, {}
    for library in libraries:
        if call := case(library, dtype, size // dtype.size):
            result = call.run()
            moved, samples[library.name] = call.read_bytes + result.nbytes, library.sample(result)
            del result
            speeds[library.name] = moved / seconds_per_call(call.run, library.wait) / 1e9
    # The tests judge accuracy. This only makes sure that all did the same work, so a peer may have a few bad digits.
    tolerance = 0.02 if dtype.is_half else 1e-4
    for library_name, sample in samples.items():
        agrees = np.isclose(sample, next(iter(samples.values())), tolerance, tolerance, equal_nan=True)
        if agrees.mean() < 0.995:
            sys.exit(f"{name} in {dtype}: {library_name} disagrees on {1 - agrees.mean():.1%} of the elements")
    return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=bench.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a case, or one of {', '.join(FAMILIES)}")
    parser.add_argument("--dtypes", nargs="+", default=["f32", "bf16"], choices=list(_dtypes.BY_NAME), metavar="DTYPE")
    parser.add_argument("--drivers", nargs="+", default=["kompute", "direct"], choices=["kompute", "direct"])
    parser.add_argument("--mib", type=int, help="of each input; the default is 1024, or less on a small device")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    options = parser.parse_args()
    names = [name for given in options.names or HEADLINE for name in FAMILIES.get(given, [given])]
    if unknown := set(names) - set(CASES):
        sys.exit(f"there is no case {', '.join(unknown)}")

    dtypes = [_dtypes.BY_NAME[name] for name in options.dtypes]
    size = (options.mib or default_mib()) << 20
    uniform = np.random.default_rng(0).random(size // min(dtype.size for dtype in dtypes) + 4096, np.float32)
    ours = [Krnl(uniform, driver) for driver in options.drivers]
    peer = Torch(uniform, torch) if (torch := peers.cuda_torch()) else NumPy(uniform)
    print(f"{ours[0].device.name}, {size >> 20} MiB an input, in GB/s read plus written\n")
    print(f"{'':31}{peer.name:>15}" + "".join(f"{library.name:>17}" for library in ours))

    rows: list[dict[str, Any]] = []
    for dtype in dtypes:
        ratios = []
        for name in names:
            if speeds := measure(name, CASES[name], dtype, size, [*ours, peer]):
                rows.append({"case": name, "dtype": dtype.name, "speeds": speeds})
                theirs = speeds.get(peer.name)
                ratios += [speeds[ours[0].name] / theirs] if theirs else []
                cells = (
                    f"{speeds[x.name]:11.1f}" + (f"{speeds[x.name] / theirs:5.2f}x" if theirs else " " * 6)
                    for x in ours
                )
                print(f"{name:26}{dtype.name:5}{f'{theirs:.1f}' if theirs else '-':>15}{''.join(cells)}", flush=True)
        if len(ratios) > len(HEADLINE):
            print(f"{'geometric mean':26}{dtype.name:5}{statistics.geometric_mean(ratios):31.3f}x")
    if options.json:
        options.json.write_text(json.dumps({"device": ours[0].device.name, "bytes": size, "rows": rows}, indent=1))


def default_mib() -> int:
    """Each library holds its inputs, its output and some temporaries at once."""
    info = choice.choose_adapter(None).info
    return 32 if info.kind == "cpu" else min(1024, 1 << (info.memory_bytes // 32 >> 20).bit_length() - 1)


if __name__ == "__main__":
    try:
        main()
    except KrnlError as error:
        sys.exit(f"krnl: {error}")
