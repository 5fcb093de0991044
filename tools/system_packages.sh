#!/bin/sh
# Installs the system packages that are missing. Without apt, it says what to install.
# Usage: system_packages.sh PYTHON
set -eu
python=$1

python_is_complete() {
    "$python" -c 'import importlib.util as u, os, sysconfig as s, sys
sys.exit(not (u.find_spec("ensurepip") and os.path.exists(s.get_path("include") + "/Python.h")))' 2>/dev/null
}

if ! command -v apt-get >/dev/null; then
    if ! { python_is_complete && command -v c++ && command -v glslangValidator; } >/dev/null; then
        cat >&2 <<'LIST'
Install these with your system's package manager, then run make again:
  - Python 3.10 or later, with venv and its headers
  - a C++17 compiler, and the headers of fmt
  - the Vulkan loader and headers, and a Vulkan driver (Mesa's lavapipe needs no GPU)
  - glslang, for glslangValidator
  - for the tests: the Khronos validation layers and SPIRV-Tools
LIST
        exit 1
    fi
    exit 0
fi

wanted="g++ glslang-tools libfmt-dev libvulkan-dev libvulkan1 mesa-vulkan-drivers spirv-tools vulkan-validationlayers"
python_is_complete || wanted="$wanted ca-certificates python3-dev python3-venv"
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' $wanted 2>/dev/null || true)
missing=
for package in $wanted; do
    echo "$installed" | grep -qxF "installed $package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing missing system packages:$missing"
as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing
