"""Build Kompute without krnl's edits into a folder, for the tests of the stock driver."""

import sys
from pathlib import Path

from krnl import CompileError
from krnl._runtime.drivers.kompute_build.build import build

if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]), stock=True)
    except CompileError as error:
        sys.exit(str(error))
