"""Random numbers. A Generator checks its arguments, and passes its state to a pure function of that."""
