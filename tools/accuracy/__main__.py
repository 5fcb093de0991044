from __future__ import annotations

import argparse
import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import krnl
from krnl import _table
from tools import accuracy

from . import task
from .reference import all_references


def main() -> None:
    parser = argparse.ArgumentParser(description=accuracy.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ops", nargs="*", metavar="OP", help="the default is every op that has a reference")
    parser.add_argument("--dtypes", nargs="+", choices=["f16", "bf16", "f32", "f64"])
    parser.add_argument("--points", type=int, default=1 << 22, help="f32 inputs; f64 gets 1/256 as many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--torch", action="store_true", help="measure PyTorch on CUDA too")
    parser.add_argument("--exhaustive", action="store_true", help="try all f32 inputs of unary ops; implies --torch")
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results for tools.accuracy.report")
    options = parser.parse_args()
    ops, references = _table.builtin(), all_references()
    if unknown := set(options.ops) - set(references):
        sys.exit(f"tools/accuracy/references has none for {', '.join(unknown)}")

    tasks = [
        (name, dtype.name, options)
        for name in options.ops or [name for name in ops if name in references]
        for dtype in ops[name].ulp
        if not options.dtypes or dtype.name in options.dtypes
    ]
    print(device := krnl.default_device())
    rows = []
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for row in pool.map(task.run, tasks):
            rows.append(row)
            print(f"{'ok' if row['holds'] else 'OVER':4} {row['op']:14} {row['dtype']:4} {row['worst']}", flush=True)
            if options.json:
                options.json.write_text(json.dumps({"device": device.name, "rows": rows}, indent=1))
    failures = sum(not row["holds"] for row in rows)
    sys.exit(f"{failures} over their bounds" if failures else 0)


if __name__ == "__main__":
    main()
