// The expression language's operators on bool. As in NumPy, + is `or` and * is `and`.

bool bitwise_not_bool(bool a) { return !a; }
bool bitwise_and_bool(bool a, bool b) { return a && b; }
bool bitwise_or_bool(bool a, bool b) { return a || b; }
bool bitwise_xor_bool(bool a, bool b) { return a != b; }
bool add_bool(bool a, bool b) { return a || b; }
bool multiply_bool(bool a, bool b) { return a && b; }
bool equal_bool(bool a, bool b) { return a == b; }
bool less_bool(bool a, bool b) { return !a && b; }
bool less_equal_bool(bool a, bool b) { return !a || b; }
