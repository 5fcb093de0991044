"""What krnl changes in compiled kernels, where GLSL has no words for it or the device is not yet known."""
