{# Macros that several skeletons use. #}

{# The words that the host passes. If they are `in_uniform`, that buffer is bound after the `operands`. #}
{% macro launch_words(words, operands, in_uniform) %}
layout({{ "binding = %d" % operands if in_uniform else "push_constant" }}) uniform Launch {
{% for line in words | batch(6) %}
    uint {{ line | join(", ") }};
{% endfor %}
} launch;

// Stream.runs_backward says why some dispatches do.
uint group_in_order() {
    uint forward = group_index(), reversed = gl_NumWorkGroups.x * gl_NumWorkGroups.y - 1 - forward;
    return launch.backward != 0 ? reversed : forward;
}
{% endmacro %}


{% macro parameters(function) %}
{% for parameter in function.parameters %}
    {% set word = "launch." ~ parameter.glsl %}
    {{ parameter.dtype | register }} {{ parameter.glsl }} = unpack_{{ parameter.dtype }}(
        {{- word ~ "_low, " ~ word ~ "_high" if parameter.dtype.size == 8 else word ~ ", 0" }});
{% endfor %}
{% endmacro %}


{% macro statements(list, indent=4) %}
{% for statement in list %}
{{ " " * indent }}{{ statement.value.dtype | register }} {{ statement.value.glsl }} = {{ statement.glsl }};
{% endfor %}
{% endmacro %}


{# Declares `name`, which gives the coordinates of the index-th place, in C order, along these `axes`. #}
{% macro coordinates(name, axes) %}
uint[{{ axes | length }}] {{ name }}(uint index) {
    uint at[{{ axes | length }}];
{% for axis in axes[1:] | reverse %}
    at[{{ axis - axes[0] }}] = take_remainder(index, launch.length{{ axis }}, launch.divider{{ axis }});
{% endfor %}
    at[0] = index;
    return at;
}
{% endmacro %}


{# How far `at` lies along these `axes` of an operand. Negative strides wrap around, and so come out right. #}
{% macro distance(operand, axes) -%}
{% for axis in axes %}at[{{ loop.index0 }}] * launch.stride{{ operand }}_{{ axis }}{{ " + " if not loop.last }}{% endfor %}
{%- endmacro %}


{# Calls an elementwise kernel's `evaluate`. In both patterns, N stands for the operand's number. #}
{% macro evaluate(function, input, output) -%}
evaluate({{ "index, " if function.uses_index }}
{%- for operand in function.operands %}
{{- (input if loop.index0 < function.inputs | length else output).replace("N", loop.index0 | string) }}{{ ", " if not loop.last }}
{%- endfor %});
{%- endmacro %}
