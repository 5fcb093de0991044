from __future__ import annotations

import argparse
import itertools
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from krnl._base.dtypes import DTYPES_BY_NAME, DType
from krnl._runtime import choice
from tools import bench

from . import case_tables, runner
from .cases import FAMILIES, Case
from .cuda import CompiledTorch, open_peers
from .libraries import Krnl, Library, NumPy

CASES = {name: case for family in FAMILIES.values() for name, case in family.items()}
SIZES = {"10": 1 << 10, "20": 1 << 20, "24": 1 << 24, "full": None}
PEERS = ["torch", "compile", "cupy"]


def measure(case: Case, dtype: DType, count: int, libraries: list[Library]) -> tuple[dict[str, float], list[str]]:
    """GB/s by library, for those that have the case, and the libraries that disagree with the first."""
    speeds, samples = {}, {}
    for library in libraries:
        if library.has(dtype) and (call := case(library, dtype, count)):
            result = call.run()
            moved, samples[library.name] = call.read_bytes + result.nbytes, library.sample(result)
            del result
            speeds[library.name] = moved / library.seconds(call.run) / 1e9

    # The tests judge accuracy. This only makes sure that all did the same work, so a peer may have a few bad digits.
    def agrees(sample: Any) -> bool:
        tolerance = 0.02 if dtype.is_half else 1e-4
        return bool(
            np.isclose(sample, next(iter(samples.values())), tolerance, tolerance, equal_nan=True).mean() > 0.995
        )

    return speeds, [name for name, sample in samples.items() if not agrees(sample)]


def main() -> None:
    parser = argparse.ArgumentParser(description=bench.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a case, or one of {', '.join(FAMILIES)}")
    parser.add_argument("--dtypes", nargs="+", default=["f32", "bf16"], choices=list(DTYPES_BY_NAME), metavar="DTYPE")
    parser.add_argument("--drivers", nargs="+", default=["kompute", "direct"], choices=["kompute", "direct"])
    parser.add_argument("--peers", nargs="+", default=PEERS, choices=PEERS, help="without these, NumPy and SciPy")
    parser.add_argument("--mib", type=int, help="of each input; the default is 1024, or less on a small device")
    parser.add_argument(
        "--sizes", nargs="+", default=list(SIZES), choices=list(SIZES), help="log2 of the elements, or --mib"
    )
    parser.add_argument("--kernels", action="store_true", help="print a profile of krnl's call above each row")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    options = parser.parse_args()
    names = [name for given in options.names or FAMILIES for name in FAMILIES.get(given, [given])]
    if unknown := set(names) - set(CASES):
        sys.exit(f"there is no case {', '.join(unknown)}")

    dtypes = [DTYPES_BY_NAME[name] for name in options.dtypes]
    counts = [SIZES[name] for name in options.sizes]
    size = (options.mib or default_mib()) << 20
    uniform = runner.uniform(max(count or size // dtype.size for count in counts for dtype in dtypes))
    ours = [Krnl(uniform, driver, options.kernels) for driver in options.drivers]
    libraries = [*ours, *(open_peers(options.peers, uniform) or [NumPy(uniform)])]
    print(f"{ours[0].device.name}, {size >> 20} MiB an input, in GB/s read plus written\n")
    print(f"{'':42}" + "".join(f"{library.name:>16}" for library in libraries) + "  against the best peer")

    rows: list[dict[str, Any]] = []
    for count, dtype, name in itertools.product(counts, dtypes, names):
        chosen = [x for x in libraries if name in FAMILIES["fused"] or not isinstance(x, CompiledTorch)]
        speeds, disagreeing = measure(CASES[name], dtype, count or size // dtype.size, chosen)
        if speeds:
            rows.append(
                {"case": name, "dtype": dtype.name, "elements": count, "speeds": speeds, "disagreeing": disagreeing}
            )
            cells = "".join(f"{speeds[x.name]:16.1f}" if x.name in speeds else f"{'-':>16}" for x in libraries)
            ratio = f"{speeds[ours[0].name] / best:7.2f}x" if (best := case_tables.peer(speeds)) else ""
            print(
                f"{name:28}{dtype.name:5}{count or '':>9}{cells}{ratio}",
                *(f"({x} disagrees)" for x in disagreeing),
                flush=True,
            )
            if options.json:
                options.json.write_text(
                    json.dumps({"device": ours[0].device.name, "bytes": size, "rows": rows}, indent=1)
                )
    if any(row["disagreeing"] for row in rows):
        sys.exit("some results disagree; see above")


def default_mib() -> int:
    """Choose an array size at which each library can hold its inputs, its output and some temporaries at once."""
    info = choice.choose_adapter(None).info
    return 32 if info.kind == "cpu" else min(1024, 1 << (info.memory_bytes // 32 >> 20).bit_length() - 1)


if __name__ == "__main__":
    np.seterr(all="ignore")  # Rounded to a half, some inputs land on a pole.
    with runner.short_errors():
        main()
