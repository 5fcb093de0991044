{# The gradient of a convolution's weight, for groups of few channels. Operand 1 is the gradient of the convolution's
   result. A work item adds up one lane of one stretch of its places, for one weight. A reduction adds up the rest. #}
{% extends "kernels/windows/base.jinja" %}
{% block terms %}
{{ buffers.element_reader(1, dtype) }}
{% endblock %}
{% block work %}
    uint rest = work_item / {{ lanes }}, tap = rest % (TAPS_Y * TAPS_X);
    rest /= TAPS_Y * TAPS_X;
    uint member = rest % SOURCES, channel = rest / SOURCES % launch.channels, stretch = rest / SOURCES / launch.channels;
    uint first = stretch * launch.steps * {{ lanes }}, end = min(first + launch.steps * {{ lanes }}, launch.places);
    {{ dtype | register }} sum = NOTHING;
    for (uint place = first + work_item % {{ lanes }}; place < end; place += {{ lanes }}) {
        uint image = place;
        uint x = take_remainder(image, launch.length3, launch.divider3), y = take_remainder(image, launch.length2, launch.divider2);
        Link to = link(uvec2(y, x), uvec2(tap / TAPS_X, tap % TAPS_X));
        uint own = ((image * launch.channels + channel) * launch.height + y) * launch.width + x;
        sum = multiply_add(source(plane_of(image, channel / RESULTS * SOURCES + member), to), load_one1(launch.start1 + own), sum);
    }
    store_one2(launch.start2 + work_item, sum);
{% endblock %}
