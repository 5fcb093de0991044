// Two floats in one u64, so that a kernel reads both from one buffer.

uvec2 to_pair_f32(float first, float second) { return floatBitsToUint(vec2(first, second)); }

float first_of_pair_u64(uvec2 pair) { return uintBitsToFloat(pair.x); }

float second_of_pair_u64(uvec2 pair) { return uintBitsToFloat(pair.y); }
