"""Runs suites of the benchmark, one after another, and keeps their figures in a folder.

    python -m tools.bench.suites [NAME ...] [OPTION ...]
    python -m tools.bench.suites --published [NAME ...] [--seed N]

A name is a suite, a family of one, or a single op. Other options go to the suites that are named, or with no name to
that of single ops. --published takes the suites and options of docs/performance.md, or those of them that are named.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tools import pages

from .cases import HEADLINE

Job = list[str]  # A module of this package, and its arguments.
_SINGLE_OPS = "__main__"
# The suites, each with those of its families that may be named by themselves.
_FAMILIES: dict[str, tuple[str, ...]] = {
    "programs": ("calls",),
    "shapes": (),
    "products": ("attention", "convolution", "sparse_products"),
    "selection": ("masks", "scatter", "order", "random"),
    "fft": (),
    "linalg": (),
    "overheads": (),
    "torch_models": (),
    "software_f64": (),
}
_ONLY_BY_NAME = ("torch_models", "software_f64")
_WITHOUT_MARKDOWN = (_SINGLE_OPS, "overheads", "software_f64")
_ALIASES = {"torch": "torch_models"}

_LARGE = [_SINGLE_OPS, "--sizes", "full"]
_FLOATS = ["--dtypes", "f32", "bf16", "f16", "f64"]
PUBLISHED: dict[str, Job] = {suite: [suite] for suite in _FAMILIES} | {
    "shapes": ["shapes", "--count", "400"],
    "cases": [*_LARGE, *_FLOATS, "--drivers", "kompute"],
    "drivers": [*_LARGE, "--peers", "torch", "--", *HEADLINE],
}


def jobs(names: Sequence[str], options: Sequence[str]) -> dict[str, Job]:
    """The jobs that these names choose, by the names of their files."""
    if not names:
        suites = {suite: [suite] for suite in _FAMILIES if suite not in _ONLY_BY_NAME}
        return suites | {"cases": [_SINGLE_OPS, *options]}
    chosen: dict[str, Job] = {}
    names = [_ALIASES.get(name, name) for name in names]
    for name in names:
        suite = next((suite for suite, families in _FAMILIES.items() if name in (suite, *families)), _SINGLE_OPS)
        job = chosen.setdefault("cases" if suite == _SINGLE_OPS else suite, [suite])
        job += [name] * (suite not in names)
    return {name: [*job, *options] for name, job in chosen.items()}


def run(name: str, job: Job, folder: Path) -> bool:
    """Run a job in a process of its own, so that it meets no other's memory or caches. Return whether it passed."""
    module, *arguments = job
    figures = folder / f"{name}.json"
    figures.unlink(missing_ok=True)
    files = [f"--json={figures}", *[f"--markdown={figures.with_suffix('.md')}"] * (module not in _WITHOUT_MARKDOWN)]
    print(f"\n# {name}\n", flush=True)
    start = time.perf_counter()
    command = [sys.executable, "-m", f"{__package__}.{module}", *files, *arguments]
    code = subprocess.run(command, cwd=pages.ROOT, check=False).returncode
    print(f"{name} took {time.perf_counter() - start:.0f} s", flush=True)
    return code == 0


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--into", type=Path, default=pages.ROOT / "build" / "bench", metavar="FOLDER")
    parser.add_argument("--published", action="store_true")
    own, rest = parser.parse_known_args(arguments)
    first_option = next((at for at, word in enumerate(rest) if word.startswith("-")), len(rest))
    names, options = rest[:first_option], rest[first_option:]
    if own.published:
        if unknown := set(names) - set(PUBLISHED):
            sys.exit(f"there is no {', '.join(sorted(unknown))}; choose among {', '.join(PUBLISHED)}")
        chosen = {name: [*PUBLISHED[name], *options * (name == "shapes")] for name in names or PUBLISHED}
    else:
        chosen = jobs(names, options)
    own.into.mkdir(parents=True, exist_ok=True)
    if failed := [name for name, job in chosen.items() if not run(name, job, own.into.resolve())]:
        sys.exit(f"these failed: {', '.join(failed)}; see above")


if __name__ == "__main__":
    main()
