"""The functions that are composed of primitives, each written once."""
