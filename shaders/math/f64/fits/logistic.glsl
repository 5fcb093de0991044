// Written by `python -m tools.fit logistic`. Edit tools/fit/families/logistic.py instead.
#include "math/f64/primitives.glsl"

const f64 GELU_TANH_LINEAR64_1 = F64(1.595769121605727);
const f64 GELU_TANH_LINEAR64_2 = F64(3.675065195634423e-15);

const f64 GELU_TANH_CUBIC64_1 = F64(0.07135481627260025);
const f64 GELU_TANH_CUBIC64_2 = F64(-6.175149918155315e-19);
