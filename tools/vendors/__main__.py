from __future__ import annotations

import argparse
import sys

from tools import vendors

from . import mesa, metal, swiftshader


def main() -> None:
    known = [*mesa.TARGETS, "metal", "swiftshader"]
    parser = argparse.ArgumentParser(description=vendors.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(known)}; the default is all")
    parser.add_argument("--match", default="", metavar="REGEX", help="only these samples, and these kernels for metal")
    parser.add_argument("--every-op", action="store_true", help="add each op in f64 and c128")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(known):
        parser.error(f"there is no target {', '.join(sorted(unknown))}")
    failures, chosen = 0, (options.match, options.every_op)
    for name in options.targets or known:
        if name == "swiftshader":
            failures += swiftshader.fails_selftest()
            continue
        report = metal.convert_all(options.match) if name == "metal" else mesa.compile_samples(name, *chosen)
        print(report, flush=True)
        failures += len(report.failures)
    sys.exit(f"{failures} failed" if failures else 0)


if __name__ == "__main__":
    main()
