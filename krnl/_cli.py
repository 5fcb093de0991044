"""The `krnl` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from . import __version__
from ._errors import KrnlError
from ._runtime.device import devices


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="krnl", description="Array operations on any Vulkan GPU.")
    parser.add_argument("--version", action="version", version=f"krnl {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    commands.add_parser("devices", help="list the Vulkan devices").set_defaults(run=_list_devices)
    commands.add_parser("selftest", help="check the default device's results").set_defaults(run=_selftest)

    build = commands.add_parser(
        "build-kompute",
        help="build and install Kompute, the default driver",
        description="Fetch Kompute 0.9.0, apply krnl's edits, compile it and install it as the module kp. "
        "This needs a C++17 compiler and the headers of Vulkan, fmt and Python.",
    )
    build.add_argument("--target", type=Path, metavar="DIR", help="install here instead of in site-packages")
    build.add_argument("--force", action="store_true", help="build again, and replace any other kp")
    build.set_defaults(run=_build_kompute)

    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (KrnlError, OSError) as error:
        print(f"krnl: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _list_devices(options: argparse.Namespace) -> None:
    found = devices()
    for info in found:
        version = ".".join(map(str, info.vulkan_version))
        print(f"{info.index}: {info.name} ({info.kind}, {info.memory_bytes / 2**30:.1f} GiB, Vulkan {version})")
    if not found:
        raise KrnlError("no Vulkan 1.1 device was found; install your GPU's Vulkan driver")


def _selftest(options: argparse.Namespace) -> None:
    from ._selftest import selftest

    if failures := selftest():
        raise KrnlError(f"{len(failures)} of the checks failed; please attach the whole report to a bug ticket")


def _build_kompute(options: argparse.Namespace) -> None:
    from ._kompute.build import build  # Brings in the network and archive modules.

    build(options.target, force=options.force)
