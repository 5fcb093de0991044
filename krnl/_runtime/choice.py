"""Choosing a device, a driver and a profile from arguments and the environment, and opening them."""

from __future__ import annotations

import numbers
import os
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from .._base.errors import DeviceError
from . import capabilities, exiting, forks
from .capabilities import PROFILES, DeviceInfo, Features
from .drivers.interface import Driver
from .drivers.kompute_build import installed
from .engine import Engine
from .timeline import Clock

if TYPE_CHECKING:
    from .drivers.adapters import Adapter

DRIVERS = ("kompute", "direct")
_PREFERENCE = ("discrete", "integrated", "virtual", "other", "cpu")

_warned_of_cpu = False


def find_adapters() -> tuple[Adapter, ...]:
    forks.claim_vulkan()
    from .drivers import adapters

    return adapters.find()


def choose_adapter(wanted: int | str | DeviceInfo | None) -> Adapter:
    if wanted is None:
        wanted = os.environ.get("KRNL_DEVICE", "").strip() or None
    if isinstance(wanted, DeviceInfo):
        wanted = wanted.index
    if isinstance(wanted, str) and wanted.isdecimal() and len(wanted) <= 2:  # "4090" is part of a name.
        wanted = int(wanted)
    if isinstance(wanted, bool) or not isinstance(wanted, numbers.Integral | str | None):
        raise TypeError(f"a device is chosen by its index or by part of its name, not by {wanted!r}")

    adapters = find_adapters()
    if not adapters:
        raise DeviceError(
            "no Vulkan 1.1 device was found; install your GPU's Vulkan driver (Homebrew: molten-vk), "
            "or one that runs on the CPU (Debian and Ubuntu: mesa-vulkan-drivers)"
        )
    matches = [adapter for adapter in adapters if _matches(adapter.info, wanted)]
    if not matches:
        listing = "; ".join(f"{adapter.info.index}: {adapter.info.name}" for adapter in adapters)
        raise DeviceError(f"there is no device {wanted!r}; choose among {listing}")
    best = min(matches, key=lambda adapter: (_PREFERENCE.index(adapter.info.kind), adapter.refusal is not None))
    if wanted is None and best.info.kind == "cpu":
        _warn_of_cpu(best.info)
    return best


def choose_driver(wanted: str | None) -> str:
    return _option(wanted, "driver", DRIVERS) or ("kompute" if installed.is_current() else "direct")


def choose_profile(wanted: str | None) -> str:
    return _option(wanted, "profile", PROFILES) or "full"


def wants_matrix_units() -> bool:
    return _option(None, "matrix_units", ("on", "off")) != "off"


def wants_autofuse() -> bool:
    return _option(None, "autofuse", ("on", "off")) != "off"


def open_engine(
    adapter: Adapter, driver_name: str, profile: str, copy_kernel: Callable[[], bytes]
) -> tuple[Engine, Features | None]:
    """Open a device, and give the features that are enabled on it, or None if it is held to plain Vulkan 1.1.

    `copy_kernel` gives the SPIR-V with which a stock Kompute copies, and is called only for one.
    """
    if adapter.refusal:
        raise DeviceError(adapter.refusal)
    is_stock = driver_name == "kompute" and not installed.is_current()
    features = None if is_stock or profile == "minimal" else adapter.features
    limits = capabilities.MINIMAL_LIMITS if profile == "minimal" else adapter.limits
    driver = _open_driver(adapter, driver_name, is_stock, features or Features(), copy_kernel)
    info, clock = adapter.info, Clock() if is_stock else adapter.clock
    return Engine(driver, info, limits, info.memory_bytes, adapter.overflow_bytes, adapter.driver_id, clock), features


def _open_driver(
    adapter: Adapter, name: str, is_stock: bool, features: Features, copy_kernel: Callable[[], bytes]
) -> Driver:
    from .drivers.direct import DirectDriver
    from .drivers.kompute import KomputeDriver
    from .drivers.stock_kompute import StockKomputeDriver

    if name == "direct":
        return DirectDriver(adapter, features)
    try:
        kp = exiting.import_extension("kp")
    except ImportError as error:
        raise DeviceError(
            f'Kompute cannot be imported ({error}); run `krnl build-kompute`, or use driver="direct"'
        ) from None
    return StockKomputeDriver(kp, adapter, copy_kernel()) if is_stock else KomputeDriver(kp, adapter, features)


def _matches(info: DeviceInfo, wanted: object) -> bool:
    if isinstance(wanted, str):
        return wanted.lower() in info.name.lower() or wanted.lower() == info.kind
    return wanted is None or wanted == info.index


def _option(given: str | None, what: str, choices: tuple[str, ...]) -> str | None:
    variable = f"KRNL_{what.upper()}"
    value = given if given is not None else os.environ.get(variable, "").strip().lower() or None
    if value is not None and value not in choices:
        where = what if given is not None else variable
        raise ValueError(f"{where} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value


def _warn_of_cpu(info: DeviceInfo) -> None:
    global _warned_of_cpu
    if not _warned_of_cpu:
        _warned_of_cpu = True
        warnings.warn(
            f"krnl found no GPU, and runs on the CPU ({info.name}); install your GPU's Vulkan driver, "
            "or set KRNL_DEVICE=cpu to choose the CPU without this warning.",
            RuntimeWarning,
            stacklevel=4,
        )
