"""From a graph to the few kernels that compute it. `structure.program_for` is the way in."""
