"""NumPy's own functions on krnl's arrays. They run on the device, or raise TypeError."""
