{# What comes before a user's own source. krnl/_codegen/raw_kernels.py hides the names above "declarations" from it.
   The buffers are declared as plain arrays, and krnl/_codegen/spirv/raw.py adds their starts to each index. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
#include "lib/complex.glsl"
{% for file in includes %}
#include "{{ file }}"
{% endfor %}

// The grid and the workgroup are launched flat, so that no axis has a limit of its own. The grid is in z, y, x order.
{{ parts.coordinates("coordinates", range(3)) }}
uint krnl_at[3] = coordinates(group_index());
uvec3 krnl_grid = uvec3(launch.length2, launch.length1, launch.length0);
{% set x, y, z = spec.workgroup %}
uvec3 krnl_local = gl_LocalInvocationIndex / uvec3(1, {{ x }}, {{ x * y }}) % uvec3({{ x }}, {{ y }}, {{ z }});
{% for parameter in spec.scalars %}
{% set word, size = "launch." ~ parameter.glsl, parameter.dtype.size %}
{{ types[parameter.dtype] }} krnl_{{ parameter.glsl }} = {{ "int" if parameter.dtype.name == "i32" }}(unpack_{{ parameter.dtype }}(
    {{- word | word_names(size) | join(", ") if size >= 8 else word ~ ", 0" }}));
{% endfor %}

void krnl_main();

void main() {
    if (krnl_at[0] < krnl_grid.z) krnl_main();  // The executor may launch a few more groups.
}

#line 1 "declarations"
{% for name, dtype in dict(spec.outputs, **spec.inputs).items() %}
layout(binding = {{ loop.index0 }}) {{ "coherent" if loop.index0 < spec.outputs | length else "readonly" }} buffer krnl_Array{{ loop.index0 }} { {{ types[dtype] }} {{ name }}[]; };
{% endfor %}
{% for name, dtype in spec.parameters.items() %}
{{ types[dtype] }} {{ name }} = krnl_{{ spec.scalars[loop.index0].glsl }};
{% endfor %}
#define main krnl_main
#define gl_NumWorkGroups uvec3(krnl_grid)
#define gl_WorkGroupSize uvec3({{ x }}, {{ y }}, {{ z }})
#define gl_WorkGroupID uvec3(krnl_at[2], krnl_at[1], krnl_at[0])
#define gl_LocalInvocationID uvec3(krnl_local)
#define gl_GlobalInvocationID (gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID)
#line 1 "source"
{% endblock %}
