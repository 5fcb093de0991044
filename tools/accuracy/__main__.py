from __future__ import annotations

import argparse
import sys

import krnl
from krnl import _table
from krnl._dtypes import F64
from tools import accuracy

from .measure import measure
from .reference import all_references


def main() -> None:
    ops = {name: op for name, op in _table.builtin().items() if op.ulp}
    parser = argparse.ArgumentParser(description=accuracy.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ops", nargs="*", metavar="OP", help="the default is every op with a float result")
    parser.add_argument("--dtypes", nargs="+", choices=["f16", "bf16", "f32", "f64"])
    parser.add_argument("--points", type=int, default=1 << 22, help="f32 inputs; f64 gets 1/256 as many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.ops) - set(ops):
        sys.exit(f"ops.yaml has no float op {', '.join(unknown)}")

    print(krnl.default_device())
    references, failures = all_references(), 0
    for name in options.ops or ops:
        for dtype in ops[name].ulp:
            if not options.dtypes or dtype.name in options.dtypes:
                points = options.points // 256 if dtype is F64 else options.points
                worst = measure(ops[name], references[name], dtype, points, options.seed)
                failures += worst.share > 1
                print(f"{'OVER' if worst.share > 1 else 'ok':4} {name:14} {dtype.name:4} {worst}", flush=True)
    sys.exit(f"{failures} over their bounds" if failures else 0)


if __name__ == "__main__":
    main()
