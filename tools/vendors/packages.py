"""Other vendors' Vulkan drivers, unpacked from Debian's packages into build/vendors. Nothing on the system changes.

They come from the mirror that apt is set up with. Mesa is that of its unstable suite, which needs a newer C library
than the system may have, so programs start through the loader that is unpacked with it.
"""

from __future__ import annotations

import platform
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from krnl._base import resources

_FOLDER = resources.SHADERS.parent / "build/vendors"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def mesa() -> Path:
    """The root of a tree with Mesa's drivers and shims, SPIRV-Cross, and all that they depend on."""
    wanted = ("mesa-vulkan-drivers", "mesa-drm-shim", "libvulkan1", "spirv-cross")
    return _unpacked("mesa", "unstable", "install", "--download-only", "--no-install-recommends", *wanted)


def chromium() -> Path:
    """The root of a tree with the system's own release of Chromium's libraries, of which SwiftShader is one."""
    return _unpacked("chromium", _source()[1], "download", "chromium-common")


def command(program: Path | str, preload: Sequence[str] = ()) -> list[str]:
    """The start of a command line that runs a program on the libraries of `mesa()`."""
    libraries = mesa() / f"usr/lib/{platform.machine()}-linux-gnu"
    loader = next(libraries.glob("ld-linux*"))
    return [str(loader), "--library-path", str(libraries), "--preload", " ".join(preload), str(program)]


def is_debian() -> bool:
    return bool(shutil.which("apt-get")) and platform.freedesktop_os_release()["ID"] == "debian"


def _source() -> list[str]:
    """The address of the system's mirror, and its suite."""
    if is_debian():
        listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"]
        suites = (platform.freedesktop_os_release().get("VERSION_CODENAME"), "stable", "testing", "unstable", "sid")
        for line in subprocess.check_output([*listing, "Component: main"], text=True).splitlines():
            if line.split()[1] in suites:
                return line.split()
    raise SystemExit("other vendors' drivers come from Debian's packages; run this on Debian, or in its container")


def _unpacked(name: str, suite: str, *fetching: str) -> Path:
    """Fill a folder with the packages that apt fetches, unless that was done before."""
    if (root := _FOLDER / name).exists():
        return root
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_FOLDER) as scratch:
        state, tree = Path(scratch), Path(scratch, "tree")
        for folder in ("lists/partial", "archives/partial"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()  # With nothing installed, apt fetches every dependency.
        (state / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {_source()[0]} {suite} main\n")
        _apt(state, "update")
        _apt(state, *fetching)
        for package in state.glob("archives/*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, tree], check=True)
        return tree.rename(root)


def _apt(state: Path, *arguments: str) -> None:
    # Its hooks would act on the system's own lists and archives.
    hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
    (state / "apt.conf").write_text("".join(f"#clear APT::Update::{hook};\n" for hook in hooks))
    options = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::State::Status": state / "status",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
        "Debug::NoLocking": 1,
    }
    given = [f"--config-file={state / 'apt.conf'}", *(f"--option={name}={value}" for name, value in options.items())]
    subprocess.run(["apt-get", "-qq", "--yes", *given, *arguments], cwd=state / "archives", check=True)
