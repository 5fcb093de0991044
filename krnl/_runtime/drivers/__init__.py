"""The ways to call Vulkan, behind one narrow interface."""
