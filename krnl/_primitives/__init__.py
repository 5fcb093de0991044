"""The primitives, one to a file."""
