from __future__ import annotations

import argparse
import importlib
import pkgutil
import sys

from krnl._base import resources
from tools import fit

from . import families
from .items import F32, F64

FAMILIES = [module.name for module in pkgutil.iter_modules(families.__path__)]


def render(family: str) -> dict[str, str]:
    """The text of each of a family's files."""
    texts = {}
    for name, items in importlib.import_module(f"{families.__name__}.{family}").FILES.items():
        precision = F64 if name.startswith("f64") else F32
        header = f"// Written by `python -m tools.fit {family}`. Edit tools/fit/families/{family}.py instead."
        header += '\n#include "math/f64/primitives.glsl"' * (precision == F64)
        texts["math/{}/fits/{}.glsl".format(*name.split("_", 1))] = (
            "\n\n".join([header, *(item.glsl(precision) for item in items)]) + "\n"
        )
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=fit.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; the default is all")
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        sys.exit(f"there is no family {', '.join(unknown)}; choose among {', '.join(FAMILIES)}")
    for family in options.families or FAMILIES:
        for name, text in render(family).items():
            resources.write_atomically(resources.SHADERS / name, text.encode())
            print(
                f"shaders/{name}",
                *(line for line in text.splitlines() if "Minimax" in line),
                sep="\n    ",
            )


if __name__ == "__main__":
    main()
