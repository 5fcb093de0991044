"""From an expression to GLSL to SPIR-V. Nothing here knows a device."""
