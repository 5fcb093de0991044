"""`krnl selftest`, and the measure of error that it shares with the tests."""

from .run import selftest

__all__ = ["selftest"]
