"""Writes the figures of one run of `tools.bench.suites --published` into the docs and the README.

python -m tools.bench.report FOLDER
"""

from __future__ import annotations

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tools import pages

from . import case_tables, overview, summaries
from .suites import PUBLISHED


def read(folder: Path) -> tuple[str, dict[str, list[Any]]]:
    """The device, and each suite's rows. What the docs would present as one run must be whole, and of one device."""
    files = [folder / f"{name}.json" for name in PUBLISHED]
    if missing := [file.name for file in files if not file.exists()]:
        sys.exit(f"{folder} lacks {', '.join(missing)}; `make figures` measures all")
    suites, devices = defaultdict[str, list[Any]](list), set()
    for file in files:
        figures = json.loads(file.read_text(encoding="utf-8"))
        devices.add(figures["device"])
        for suite, rows in figures.items():
            if isinstance(rows, list):
                suites[suite] += rows
    if len(devices) > 1:
        sys.exit(f"{folder} has figures of several devices: {', '.join(sorted(devices))}")
    if not any(row["mode"] == "cuda" for row in suites["models"]):
        sys.exit(f"the docs compare with PyTorch on CUDA, which this run lacked; its own tables are in {folder}")
    return devices.pop(), suites


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    device, suites = read(parser.parse_args(arguments).folder)
    performance = pages.ROOT / "docs" / "performance.md"
    tables = {part: summarize(suites[suite]) for part, (suite, summarize) in summaries.PARTS.items()}
    parts = {
        performance: tables | {"overview": overview.full(suites)},
        pages.ROOT / "docs" / "portability.md": {"software_f64": summaries.software(suites["software_f64"])},
        pages.ROOT / "README.md": {"opening": overview.sentence(device, suites), "headline": overview.headline(suites)},
    }
    for page, own in parts.items():
        page.write_text(pages.with_parts(page, own), encoding="utf-8")
    case_tables.draw(case_tables.merged(suites["rows"]), performance.with_suffix(".svg"))
    print(f"The tables are now of {device}. The text around them is not generated, so check it against them.")


if __name__ == "__main__":
    main()
