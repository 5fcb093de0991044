{# Macros that declare operand `n`'s buffer, with the function that reads or writes it. A packet is
   `lanes` neighbouring elements that start on a multiple of `lanes`; it moves in vectors of up to 16 bytes. #}

{% macro vector(dtype, lanes) %}{{ {1: "uint", 2: "uint", 4: "uint", 8: "uvec2"}.get(lanes * dtype.size, "uvec4") }}{% endmacro %}
{% macro word(dtype) %}{{ "uvec2" if dtype.size == 8 and dtype.kind != "record" else "uint" }}{% endmacro %}


{# load() is fetch(), which only reads the words, and then unpack(). A packet may be a part of a word. #}
{% macro packet_reader(n, dtype, lanes) %}
{% set parts = [lanes * dtype.size // 16, 1] | max %}
layout(binding = {{ n }}) readonly buffer Operand{{ n }} { {{ vector(dtype, lanes) }} operand{{ n }}[]; };

struct Packet{{ n }} { {{ vector(dtype, lanes) }} {% for part in range(parts) %}part{{ part }}{{ ", " if not loop.last }}{% endfor %}; };

Packet{{ n }} fetch{{ n }}(uint offset) {
{% if lanes * dtype.size < 4 %}
    return Packet{{ n }}(operand{{ n }}[offset / {{ 4 // dtype.size }}] >> offset % {{ 4 // dtype.size }} * {{ dtype.bits }});
{% else %}
    uint at = offset / {{ lanes // parts }};
    return Packet{{ n }}({% for part in range(parts) %}operand{{ n }}[at + {{ part }}]{{ ", " if not loop.last }}{% endfor %});
{% endif %}
}

{{ dtype | register }}[LANES] unpack{{ n }}(Packet{{ n }} packet) {
    {{ dtype | register }} values[LANES];
{% for part in range(lanes) | batch(lanes // parts) %}
    {% set words = "packet.part" ~ loop.index0 %}
    {% for lane in part %}
    {% set byte = loop.index0 * dtype.size %}
    values[{{ lane }}] = unpack_{{ dtype }}({{ words }}.{{ "xyzw"[byte // 4] }}, {{ words ~ "." ~ "xyzw"[byte // 4 + 1] if dtype.size == 8 else byte % 4 * 8 }});
    {% endfor %}
{% endfor %}
    return values;
}

{{ dtype | register }}[LANES] load{{ n }}(uint offset) { return unpack{{ n }}(fetch{{ n }}(offset)); }
{% endmacro %}


{# With `partial`, store() takes the range of lanes to write, and leaves the others' bits as they are. #}
{% macro packet_writer(n, dtype, lanes, partial=false) %}
{% set parts = [lanes * dtype.size // 16, 1] | max %}
{% set type = vector(dtype, lanes) %}
layout(binding = {{ n }}) {{ "writeonly " if not partial }}buffer Operand{{ n }} { {{ type }} operand{{ n }}[]; };

void store{{ n }}(uint offset, {{ dtype | register }} values[LANES]{{ ", uint first, uint end" if partial }}) {
{% if dtype.name == "bf16" %}
    // A test for NaN costs as much as the rounding does, so one serves the whole packet.
    [[dont_flatten]] if (is_nan({% for lane in range(lanes) %}values[{{ lane }}]{{ " + " if not loop.last }}{% endfor %})) {
        [[unroll]] for (uint lane = 0; lane < LANES; lane++) values[lane] = quieted(values[lane]);
    }
{% endif %}
{% for part in range(lanes) | batch(lanes // parts) %}
    {% set words, place = "part" ~ loop.index0, "operand%d[offset / %d + %d]" % (n, lanes // parts, loop.index0) %}
    {{ type }} {{ words }} = {{ type }}(
    {% for word in part | batch([4 // dtype.size, 1] | max) %}
        pack_{{ "quiet_" if dtype.name == "bf16" }}{{ dtype }}({% for lane in word %}values[{{ lane }}]{{ ", " if not loop.last }}{% endfor %}){{ ");" if loop.last else "," }}
    {% endfor %}
    {% if partial %}
    if (first > 0 || end < LANES) {
        {{ type }} mask = {{ type }}(
        {% for byte in range(part[0] * dtype.size, (part[-1] + 1) * dtype.size, 4) %}
            byte_mask({{ byte }}, first * {{ dtype.size }}, end * {{ dtype.size }}){{ ");" if loop.last else "," }}
        {% endfor %}
        {{ words }} = {{ words }} & mask | {{ place }} & ~mask;
    }
    {% endif %}
    {{ place }} = {{ words }};
{% endfor %}
}
{% endmacro %}


{# A buffer may be declared both for packets and for elements. A record is a fold's state, as an array of words. #}
{% macro element_reader(n, dtype) %}
layout(binding = {{ n }}) readonly buffer Words{{ n }} { {{ word(dtype) }} words{{ n }}[]; };

{{ dtype | register }} load_one{{ n }}(uint offset) {
{% if dtype.kind == "record" %}
    return uint[]({% for at in range(dtype.size // 4) %}words{{ n }}[offset * {{ loop.length }} + {{ at }}]{{ ", " if not loop.last }}{% endfor %});
{% elif dtype.size == 8 %}
    uvec2 words = words{{ n }}[offset];
    return unpack_{{ dtype }}(words.x, words.y);
{% else %}
    return unpack_{{ dtype }}(words{{ n }}[offset / {{ 4 // dtype.size }}] >> offset % {{ 4 // dtype.size }} * {{ dtype.bits }}, 0);
{% endif %}
}
{% endmacro %}


{% macro element_writer(n, dtype) %}
layout(binding = {{ n }}) buffer Words{{ n }} { {{ word(dtype) }} words{{ n }}[]; };

void store_one{{ n }}(uint offset, {{ dtype | register }} value) {
{% if dtype.kind == "record" %}
    [[unroll]] for (uint at = 0; at < value.length(); at++) words{{ n }}[offset * value.length() + at] = value[at];
{% elif dtype.size >= 4 %}
    words{{ n }}[offset] = pack_{{ dtype }}(value);
{% else %}
    // Other invocations write the rest of the word, so flip just the bits of this element that differ.
    uint word = offset / {{ 4 // dtype.size }}, mask = {{ 2 ** dtype.bits - 1 }}u << offset % {{ 4 // dtype.size }} * {{ dtype.bits }};
    atomicXor(words{{ n }}[word], (words{{ n }}[word] ^ pack_{{ dtype }}({{ (["value"] * (4 // dtype.size)) | join(", ") }})) & mask);
{% endif %}
}
{% endmacro %}
