{# Reverses an array of bytes and one of halves, so that the elements of each word come from different invocations.
   Both are in both buffers, with the halves after the bytes. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
layout(binding = 0) readonly buffer Bytes0 { uint8_t bytes0[]; };
layout(binding = 0) readonly buffer Halves0 { uint16_t halves0[]; };
layout(binding = 1) writeonly buffer Bytes1 { uint8_t bytes1[]; };
layout(binding = 1) writeonly buffer Halves1 { uint16_t halves1[]; };

void main() {
    // A workgroup takes every fourth element, and so only a part of any word.
    uint at = invocation_index() % (launch.count / 4) * 4 + invocation_index() / (launch.count / 4);
    uint mirrored = launch.count - 1 - at;
    bytes1[launch.start1 + at] = uint8_t(uint(bytes0[launch.start0 + mirrored]));
    halves1[(launch.start1 + launch.count) / 2 + at] = uint16_t(uint(halves0[(launch.start0 + launch.count) / 2 + mirrored]));
}
{% endblock %}
