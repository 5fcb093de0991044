// Written by `python -m tools.fit roots`. Edit tools/fit/families/roots.py instead.
#include "math/f64/primitives.glsl"

const f64 CUBE_ROOT_POWER64 = F64(0.3333333333333333);
