"""Devices, memory and the command stream. Nothing here knows an op."""
