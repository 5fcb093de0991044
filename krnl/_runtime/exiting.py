"""Work for after the last exit handler, but before Python stops threads and unloads Vulkan."""

from __future__ import annotations

import atexit
import importlib
import threading
import types
from collections.abc import Callable
from typing import Any

_waiting: list[Callable[[], None]] = []
_importing = threading.Lock()


class _Trigger:
    """An argument of an exit handler, which runs the waiting work when `atexit` drops it: after all handlers."""

    def __del__(self) -> None:
        while _waiting:
            _waiting.pop()()


def after_handlers(function: Callable[[], None]) -> None:
    """Call it once at exit, the latest first. Unlike `atexit.register`, this works from within a handler too."""
    if not _waiting:
        atexit.register(id, _Trigger())
    if function not in _waiting:
        _waiting.append(function)


def import_extension(name: str) -> types.ModuleType:
    """Import a module, and take over the exit handlers of its native code.

    Kompute crashes at exit unless its own has run, and `atexit` never runs one that is registered during exit.
    """

    def intercept(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(function, types.BuiltinFunctionType) or arguments or keywords:
            return register(function, *arguments, **keywords)
        after_handlers(function)
        return function

    with _importing:
        register = atexit.register
        try:
            atexit.register = intercept
            return importlib.import_module(name)
        finally:
            atexit.register = register
