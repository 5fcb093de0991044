{# Attention for a few queries at a time, on any device. A tile has a key for each invocation, which finds its scores.
   Then each invocation takes one vector of the values' columns, for a slice of the tile's keys. #}
{% extends "kernels/attention/base.jinja" %}
{% block attention %}
const uint PARTS = (SIZE + VECTOR_WIDTH - 1) / VECTOR_WIDTH, VALUE_PARTS = (VALUE_SIZE + VECTOR_WIDTH - 1) / VECTOR_WIDTH;
const uint SLICES = KEYS / VALUE_PARTS, RUNS = 16;
const uint AT_ONCE = 4;  // Vectors whose loads overlap.
const uint HIDDEN = SIGN;  // In place of a weight, since one of 0 would not hide a NaN.

shared float queries[QUERIES][PARTS * VECTOR_WIDTH];
shared uint weights[QUERIES][KEYS];
shared float runs[QUERIES][RUNS];
shared float slices[KEYS * VECTOR_WIDTH];

// For each query, the sum or the greatest of all invocations' values.
void combine(inout float values[QUERIES], bool is_sum) {
    uint own = gl_LocalInvocationID.x;
    [[unroll]] for (uint query = 0; query < QUERIES; query++) weights[query][own] = floatBitsToUint(values[query]);
    barrier();
    if (own < QUERIES * RUNS) {
        float result = is_sum ? 0.0 : LOWEST;
        [[unroll]] for (uint key = 0; key < KEYS; key += RUNS) {
            float value = uintBitsToFloat(weights[own / RUNS][key + own % RUNS]);
            result = is_sum ? result + value : max(result, value);
        }
        runs[own / RUNS][own % RUNS] = result;
    }
    barrier();
    [[unroll]] for (uint query = 0; query < QUERIES; query++) {
        float result = runs[query][0];
        [[unroll]] for (uint run = 1; run < RUNS; run++) result = is_sum ? result + runs[query][run] : max(result, runs[query][run]);
        values[query] = result;
    }
}

void main() {
    find_work(min(work_index(), launch.end_group - 1));
    if (work_index() >= launch.end_group) {  // It may not return before the barriers, so it gets no queries and no keys.
        first_query = launch.queries;
        end_key = 0;
    }
    uint own = gl_LocalInvocationID.x, own_part = own % VALUE_PARTS, own_slice = own / VALUE_PARTS;
    for (uint at = own; at < QUERIES * PARTS; at += KEYS) {
        float values[] = unpack0(Vector0(part0(first_query + at / PARTS, launch.queries, at % PARTS)));
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) queries[at / PARTS][at % PARTS * VECTOR_WIDTH + i] = values[i];
    }
    float tops[QUERIES], totals[QUERIES], sums[QUERIES][VECTOR_WIDTH];
    [[unroll]] for (uint query = 0; query < QUERIES; query++) {
        tops[query] = LOWEST;
        totals[query] = 0.0;
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) sums[query][i] = 0.0;
    }
    barrier();

    for (uint tile = first_key; tile < end_key; tile += KEYS) {
        float scores[QUERIES], highest[QUERIES];
        bool sees[QUERIES];
        [[unroll]] for (uint query = 0; query < QUERIES; query++) scores[query] = 0.0;
        for (uint first = 0; first < PARTS; first += AT_ONCE) {
            uvec4 fetched[AT_ONCE];
            [[unroll]] for (uint n = 0; n < AT_ONCE; n++) fetched[n] = part1(tile + own, end_key, first + n);
            [[unroll]] for (uint n = 0; n < AT_ONCE; n++) {
                if (PARTS % AT_ONCE != 0 && first + n >= PARTS) continue;
                float key[] = unpack1(Vector1(fetched[n]));
                [[unroll]] for (uint query = 0; query < QUERIES; query++) {
                    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
                        scores[query] = fma(queries[query][(first + n) * VECTOR_WIDTH + i], key[i], scores[query]);
                    }
                }
            }
        }
        [[unroll]] for (uint query = 0; query < QUERIES; query++) {
            float score = biased(scores[query] * uintBitsToFloat(launch.scale), first_query + query, tile + own);
            sees[query] = is_visible(first_query + query, tile + own);
            scores[query] = sees[query] ? score : -INF;
            highest[query] = max(scores[query], tops[query]);
        }
        combine(highest, false);
        [[unroll]] for (uint query = 0; query < QUERIES; query++) {
            float share = fading_f32(tops[query] - highest[query]), weight = fading_f32(scores[query] - highest[query]);
            tops[query] = highest[query];
            totals[query] = fma(totals[query], share, weight);
            [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) sums[query][i] *= share;
            weights[query][own] = sees[query] ? magnitude_bits(weight) : HIDDEN;
        }
        barrier();

        uint count = own_slice < SLICES ? min(KEYS, end_key - tile) : 0;
        for (uint first = own_slice; first < count; first += AT_ONCE * SLICES) {
            uvec4 fetched[AT_ONCE];
            [[unroll]] for (uint n = 0; n < AT_ONCE; n++) fetched[n] = part2(tile + first + n * SLICES, tile + count, own_part);
            [[unroll]] for (uint n = 0; n < AT_ONCE; n++) {
                if (KEYS % (AT_ONCE * SLICES) != 0 && first + n * SLICES >= KEYS) continue;
                float values[] = unpack2(Vector2(fetched[n]));
                [[unroll]] for (uint query = 0; query < QUERIES; query++) {
                    uint weight = weights[query][first + n * SLICES];
                    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
                        if (weight != HIDDEN) sums[query][i] = fma(uintBitsToFloat(weight), values[i], sums[query][i]);
                    }
                }
            }
        }
        barrier();
    }

    combine(totals, true);
    [[unroll]] for (uint query = 0; query < QUERIES; query++) {
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) slices[own * VECTOR_WIDTH + i] = sums[query][i];
        barrier();
        uint row = first_query + query;
        for (uint column = own; column < VALUE_SIZE && row < launch.queries; column += KEYS) {
            float sum = 0.0;
            for (uint slice = 0; slice < SLICES; slice++) sum += slices[slice * VALUE_PARTS * VECTOR_WIDTH + column];
            if (IS_CHUNKED) store_state(row, column, sum);
            else store_one3(result_offset(row, column), totals[query] == 0.0 ? sum : sum / totals[query]);
        }
        if (IS_CHUNKED && own < 2 && row < launch.queries) store_state(row, VALUE_SIZE + own, own == 0 ? tops[query] : totals[query]);
        barrier();
    }
}
{% endblock %}
