"""The exceptions of krnl. Every message says what to do next."""


class KrnlError(Exception):
    """The base of krnl's own errors. Bad arguments raise Python's usual ones instead."""


class DeviceError(KrnlError):
    """A device is missing, closed or lost, or lacks what an operation needs."""


class CompileError(KrnlError):
    """A shader or Kompute could not be compiled."""


class OutOfMemoryError(KrnlError, MemoryError):
    """The device, or the limit set on it, has no room for an array."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by the class, since Dask's tblib would use `MemoryError.__new__`, which refuses this one."""
        return type(self), self.args, vars(self)


class CaptureError(KrnlError, RuntimeError):
    """A call cannot be captured, or a graph cannot be replayed."""


class RangeError(OverflowError, ValueError):
    """A number does not fit its dtype. NumPy raises the first base; krnl promises the second."""
