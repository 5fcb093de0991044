{# Adds single floats of up to 32 bits in fixed point, where atomics give the same sum in any order.

   A place's sum counts units of the least f32, in {{ digits }} signed digits that each weigh 2^24 times the one before. So a
   value falls into two digits. Each has a whole word, and carries only when that overflows. One more word notes
   infinities: bit 0 a positive one, bit 1 a negative one, and both a NaN. The words are laid out by digit and then by
   place, so that the few digits in use stay in the cache. An address is that of a word. #}
{% extends "kernels/scatter/tally.jinja" %}
{% block adding %}
layout(binding = 2) buffer Digits { int digits[]; };

shared int amounts[SLOTS];

// What the next digit is owed, after an amount was added to a word.
int carry_of(int before, int amount) {
    int after = before + amount;
    return ((before ^ after) & (amount ^ after)) >= 0 ? 0 : amount < 0 ? -256 : 256;
}

// The last digit has room for any sum, and so ends the carries.
void add_to_digit(uint address, int amount) {
    for (; amount != 0 && address < launch.addresses; address += launch.places) {
        amount = carry_of(atomicAdd(digits[launch.start2 + address], amount), amount);
    }
}

void add_through_slot(uint address, int amount) {
    uint slot;
    if (amount != 0 && claim_slot(address, slot)) {
        amount = carry_of(atomicAdd(amounts[slot], amount), amount);
        address += launch.places;
    }
    add_to_digit(address, amount);
}

void add(uint key, Value value) {
    uint exponent = value >> 23 & 0xFFu, fraction = value & 0x7FFFFFu;
    int sign = value >= SIGN ? -1 : 1;
    if (exponent == 0xFFu) {
        int bits = fraction != 0 ? 3 : sign < 0 ? 2 : 1;
        uint at = launch.start2 + launch.addresses + key;
        atomicOr(digits[at], bits);
        return;
    }
    uint significand = exponent == 0 ? fraction : fraction | 0x800000u, position = max(exponent, 1) - 1;
    uint address = position / 24 * launch.places + key, shift = position % 24;
    add_through_slot(address, sign * int(significand << shift & 0xFFFFFFu));
    add_through_slot(address + launch.places, sign * int(significand >> (24 - shift)));
}

void clear_slot(uint slot) { amounts[slot] = 0; }
void empty_slot(uint slot) { add_to_digit(owners[slot], amounts[slot]); }
{% endblock %}
