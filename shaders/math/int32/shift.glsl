// Shifts as in NumPy: by the width or more, or by a negative count, every bit is shifted out.

uint left_shift_int32(uint x, uint places) { return places < 32u ? x << places : 0u; }
uint right_shift_u32(uint x, uint places) { return places < 32u ? x >> places : 0u; }
uint right_shift_i32(uint x, uint places) { return uint(int(x) >> min(places, 31u)); }
