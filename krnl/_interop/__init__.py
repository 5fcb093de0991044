"""Adapters to other libraries' interfaces, and to files."""
