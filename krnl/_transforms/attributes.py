"""Noting which attributes of its arguments a traced function reads and sets.

The objects are passed as they are, so that `is` and `type` keep their meaning. Their classes have hooks for as long
as the trace lasts, which pass on every access but those of the tracing thread to the watched objects.
"""

from __future__ import annotations

import enum
import threading
import types
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

MISSING = object()  # The value of an attribute that is absent, or was deleted.
_HOOKS = ("__getattribute__", "__setattr__", "__delattr__")
_IS_HEAP_TYPE, _IS_IMMUTABLE_TYPE = 1 << 9, 1 << 8

_watcher: ContextVar[Watcher | None] = ContextVar("krnl_watcher", default=None)
_lock = threading.Lock()
_users: Counter[type] = Counter()
_unhooked: dict[type, dict[str, Any]] = {}


def can_watch(kind: Any) -> bool:
    """Whether it is a user's class whose state is all in attributes."""
    is_python = all(x.__flags__ & (_IS_HEAP_TYPE | _IS_IMMUTABLE_TYPE) == _IS_HEAP_TYPE for x in kind.__mro__[:-1])
    is_foreign = kind.__module__.partition(".")[0] not in ("builtins", "krnl")
    return is_python and is_foreign and not issubclass(kind, enum.Enum)


def stored(owner: object, name: str) -> Any:
    """The attribute, without `__getattr__`."""
    try:
        return object.__getattribute__(owner, name)
    except AttributeError:
        return MISSING


class Watcher:
    """A context in which `read(owner, name)` gives the stored attributes of watched objects, and none changes."""

    def __init__(self, read: Callable[[object, str], Any]) -> None:
        self.written: dict[tuple[int, str], Any] = {}  # By the owner's id and the name.
        self._read = read
        self._seen: dict[tuple[int, str], Any] = {}
        self._watched: dict[int, type] = {}

    def watch(self, owner: object) -> None:
        if id(owner) not in self._watched:
            with _lock:
                if not _users[kind := type(owner)]:
                    _hook(kind)
                _users[kind] += 1
                self._watched[id(owner)] = kind

    def __enter__(self) -> Watcher:
        self._token = _watcher.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _watcher.reset(self._token)
        with _lock:
            for kind in self._watched.values():
                _users[kind] -= 1
                if not _users[kind]:
                    del _users[kind]
                    _unhook(kind)

    def covers(self, owner: object, name: str) -> bool:
        """Whether an attribute is watched. Methods and properties run as usual, and what they do to others is seen."""
        if id(owner) not in self._watched or name == "__class__":
            return False
        found = next((vars(kind)[name] for kind in type(owner).__mro__ if name in vars(kind)), None)
        is_field = isinstance(found, types.MemberDescriptorType | types.GetSetDescriptorType)
        return is_field or not hasattr(type(found), "__get__")

    def get(self, owner: object, name: str) -> Any:
        key = id(owner), name
        if key not in self.written and key not in self._seen:
            token = _watcher.set(None)  # krnl's own look at the value is no read of the function's.
            try:
                self._seen[key] = self._read(owner, name)
            finally:
                _watcher.reset(token)
        if (value := self.written.get(key, self._seen.get(key))) is MISSING:
            raise AttributeError(f"{type(owner).__name__!r} object has no attribute {name!r}")
        return value


def _hook(kind: Any) -> None:
    own = _unhooked[kind] = {hook: vars(kind)[hook] for hook in _HOOKS if hook in vars(kind)}

    def method(hook: str) -> Callable[..., Any]:
        def hooked(owner: object, name: str, *value: Any) -> Any:
            watcher = _watcher.get()
            if watcher and name == "__reduce_ex__" and watcher.covers(owner, "__dict__"):
                getattr(owner, "__dict__", None)  # A copy takes all attributes, without asking for any.
            if watcher is None or not watcher.covers(owner, name):
                return (own[hook].__get__(owner) if hook in own else getattr(super(kind, owner), hook))(name, *value)
            if hook == "__getattribute__":
                return watcher.get(owner, name)
            watcher.written[id(owner), name] = value[0] if value else MISSING

        return hooked

    for hook in _HOOKS:
        type.__setattr__(kind, hook, method(hook))


def _unhook(kind: type) -> None:
    own = _unhooked.pop(kind)
    for hook in _HOOKS:
        if hook in own:
            type.__setattr__(kind, hook, own[hook])
        else:
            type.__delattr__(kind, hook)
