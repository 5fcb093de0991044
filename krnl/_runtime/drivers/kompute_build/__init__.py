"""Building Kompute's Python module `kp`, with the edits that krnl needs."""
