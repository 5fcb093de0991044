// The expression language's operators on integers of up to 32 bits. The generator wraps narrower results.

uint negative_int32(uint a) { return 0u - a; }
uint add_int32(uint a, uint b) { return a + b; }
uint subtract_int32(uint a, uint b) { return a - b; }
uint multiply_int32(uint a, uint b) { return a * b; }

uint bitwise_not_int32(uint a) { return ~a; }
uint bitwise_and_int32(uint a, uint b) { return a & b; }
uint bitwise_or_int32(uint a, uint b) { return a | b; }
uint bitwise_xor_int32(uint a, uint b) { return a ^ b; }

bool equal_int32(uint a, uint b) { return a == b; }
bool less_u32(uint a, uint b) { return a < b; }
bool less_i32(uint a, uint b) { return int(a) < int(b); }
bool less_equal_u32(uint a, uint b) { return a <= b; }
bool less_equal_i32(uint a, uint b) { return int(a) <= int(b); }
