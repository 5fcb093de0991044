"""For each family of kernels, the way from operands' layouts to a KernelPlan. A planner never touches a device."""
