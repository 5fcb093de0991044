"""The `krnl` command. Each command imports what it needs, so that `--help` is quick."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from .. import __version__
from .._base.errors import KrnlError

_RUN = """\
Evaluate an expression over arrays in .npy, .npz or .safetensors files, which
broadcast together. They pass through the device in pieces, so they may be larger
than its memory. The output appears only when it is complete. This needs
glslangValidator."""
_RUN_EXAMPLES = """\
examples:
  krnl run 'gelu(x) * 2' x=in.npy -o out.npy
  krnl run 'a * exp(b) + c' a=a.npy b=row.npy c=0.5 --dtype f16 -o out.npy
  krnl run 'x - mean(x, axis=0)' x=data.npz:train -o centred.npy
  krnl run 'max(abs(w), axis=1)' w=model.safetensors:lm_head.weight -o scales.safetensors
  krnl run 'triple(x)' x=in.npy --table my_ops.yaml -o out.npy
  krnl run -o out.npy -- '-x' x=in.npy"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"krnl: {message}; see `{self.prog} --help`\n")


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in ("strict", "surrogateescape"):
        sys.stdout.reconfigure(errors="backslashreplace")  # On Windows, a pipe or a file takes only the code page.
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if others and (options.run is not _run or any(other.startswith("-") for other in others)):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.others = others  # argparse takes no more inputs once it has met an option.
    try:
        with plain_warnings():
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`. Python would try again to flush at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (KrnlError, MemoryError, OSError, OverflowError, TypeError, ValueError) as error:
        # A compiler's own report is worth its lines.
        print(f"krnl: {error if options.run is _build_kompute else ' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    """Show a warning's message alone, as a command's user has no code at the place that it names."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        yield


def _parser() -> _Parser:
    parser = _Parser(
        prog="krnl",
        description="Array operations on any Vulkan GPU.",
        epilog="The variables KRNL_DEVICE, KRNL_DRIVER and KRNL_PROFILE choose the default device.",
    )
    parser.add_argument("--version", action="version", version=f"krnl {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], None], summary: str, description: str = "", epilog: str = ""
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=description or f"{summary[0].upper()}{summary[1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter if epilog else argparse.HelpFormatter,
        )
        added.set_defaults(run=run)
        return added

    command("devices", _list_devices, "list the Vulkan devices, and the tier that products use on each")

    ops = command("ops", _list_ops, "list the ops, with their dtypes, and the other functions")
    ops.add_argument("word", nargs="?", default="", metavar="WORD", help="only those with this in a name")

    show = command("show", _show, "print the GLSL of an op's kernel")
    show.add_argument("op", metavar="OP", help="one that `krnl ops` lists with dtypes")
    show.add_argument("dtype", metavar="DTYPE", help="that of its inputs, such as f32")

    run = command("run", _run, "evaluate an expression over files", _RUN, _RUN_EXAMPLES)
    run.add_argument("expression", metavar="EXPRESSION", help="Python's operators, and calls of ops and reductions")
    run.add_argument(
        "inputs", nargs="*", metavar="NAME=VALUE", help="a number, FILE, or FILE:KEY for one array of several"
    )
    run.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="a .npy, .npz or .safetensors file"
    )
    run.add_argument("--table", type=Path, action="append", default=[], metavar="FILE", help="of your own ops, in YAML")
    run.add_argument("--dtype", help="of the output; by default the result's")
    run.add_argument("--compute", metavar="DTYPE", help="to cast the files to; by default their promoted dtype")
    run.add_argument("--memory-limit", type=_byte_count, metavar="SIZE", help="of the device, such as 512M or 2G")
    run.add_argument("--progress", action=argparse.BooleanOptionalAction, help="by default only on a terminal")

    command("selftest", _selftest, "check the default device's results")

    bench = command("bench", _bench, "time some ops beside NumPy")
    bench.add_argument("ops", nargs="*", metavar="OP", help="by default add, exp, tanh, sigmoid and sum")
    bench.add_argument("--dtype", default="f32", help="by default f32")
    bench.add_argument("--size", type=_byte_count, default="64M", help="bytes in each input; by default 64M")

    for each in (run, bench):
        each.add_argument("--device", help="an index from `krnl devices`, or part of a name")

    build = command(
        "build-kompute",
        _build_kompute,
        "build and install Kompute, the default driver",
        "Fetch Kompute 0.9.0, apply krnl's edits, compile it and install it as the module kp. "
        "This needs a C++17 compiler and the headers of Vulkan, fmt and Python.",
    )
    build.add_argument("--target", type=Path, metavar="DIR", help="install here instead of in site-packages")
    build.add_argument("--force", action="store_true", help="build again, and replace any other kp")
    return parser


def _byte_count(text: str) -> int:
    match = re.fullmatch(r"([1-9][0-9]*)([KMG]?)(?:I?B)?", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"expected a number of bytes such as 4096, 512M or 2G, not {text!r}")
    return int(match[1]) << {"": 0, "K": 10, "M": 20, "G": 30}[match[2]]


def _list_devices(options: argparse.Namespace) -> None:
    from .._core.device import Device, devices
    from .selftest.system import product_tiers

    found = devices()
    for info in found:
        version = ".".join(map(str, info.vulkan_version))
        print(f"{info.index}: {info.name} ({info.kind}, {info.memory_bytes / 2**30:.1f} GiB, Vulkan {version})")
        try:
            with contextlib.closing(Device(info)) as device:
                for line in product_tiers(device):
                    print(f"   products of {line}")
        except KrnlError as error:  # The other devices may be sound.
            print(f"   cannot be opened: {error}")
    if not found:
        raise KrnlError("no Vulkan 1.1 device was found; install your GPU's Vulkan driver")


def _list_ops(options: argparse.Namespace) -> None:
    from . import catalog

    print(catalog.listing(options.word))


def _show(options: argparse.Namespace) -> None:
    from . import catalog

    print(catalog.glsl(options.op, options.dtype), end="")


def _run(options: argparse.Namespace) -> None:
    from .run import run

    run(
        options.expression,
        [*options.inputs, *options.others],
        options.output,
        tables=options.table,
        compute=options.compute,
        dtype=options.dtype,
        device=options.device,
        memory_limit=options.memory_limit,
        progress=options.progress,
    )


def _bench(options: argparse.Namespace) -> None:
    from .bench import bench

    bench(options.ops, options.dtype, options.size, options.device)


def _selftest(options: argparse.Namespace) -> None:
    from .selftest import selftest

    if failures := selftest():
        raise KrnlError(f"{len(failures)} of the checks failed; please attach the whole report to a bug ticket")


def _build_kompute(options: argparse.Namespace) -> None:
    from .._runtime.drivers.kompute_build.build import build

    build(options.target, force=options.force)
