"""Developers' tools. Run one from the checkout as `python -m tools.<name>`; the Makefile has the usual calls."""
