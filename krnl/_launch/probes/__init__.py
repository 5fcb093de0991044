"""Small kernels that test what Vulkan does not promise, before any plan relies on it."""
