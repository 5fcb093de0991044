{# Attention on the matrix units, for halves. A subgroup keeps BANDS bands of SIDE queries in registers, with their sums.
   The workgroup stages each tile of keys and of values in shared memory, and fetches one while it multiplies the other.

   Which invocation holds which element of a matrix is up to the driver. So tops and totals are matrices too, and nearly
   all work is element by element. A top need not be the greatest score, only near it, so it is seldom raised, and only
   then do the elements of a row meet. Where an element's place matters, it is read from a matrix of places. #}
{% extends "kernels/attention/base.jinja" %}
{% block attention %}
#define Sums coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>
#define Left coopmat<{{ element }}, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA>
#define Right coopmat<{{ element }}, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define EACH(i, count) [[unroll]] for (uint i = 0; i < count; i++)

const uint SUBGROUPS = QUERIES / (BANDS * SIDE), THREADS = SUBGROUPS * LANES;
// In matrices.
const uint DEPTH = (SIZE + SIDE - 1) / SIDE, WIDTH = (VALUE_SIZE + SIDE - 1) / SIDE, SPAN = KEYS / SIDE;
// In vectors. An odd pitch spreads a matrix's rows over the banks.
const uint SIDE_PARTS = SIDE / 8, PARTS1 = DEPTH * SIDE_PARTS, PARTS2 = WIDTH * SIDE_PARTS;
const uint PITCH1 = PARTS1 | 1, PITCH2 = PARTS2 | 1;
const uint FETCHES1 = (KEYS * PARTS1 + THREADS - 1) / THREADS, FETCHES2 = (KEYS * PARTS2 + THREADS - 1) / THREADS;
const uint ELEMENTS = SIDE * SIDE / LANES;  // Of a matrix of sums, in each invocation. Loops over them must unroll.
const uint QUADS = SIDE / 4, MATRIX_QUADS = SIDE * QUADS;
const uint SIGNS = 0x80008000u;
// Scores are kept as powers of 2, unless there is a bias, which that could make overflow.
#define TO_BITS (HAS_BIAS ? LOG2_E : 1.0)
const float SLACK = 8.0;  // A weight may reach 2 to this power.

shared uvec4 keys[KEYS * PITCH1], values[KEYS * PITCH2];
shared vec4 scratch[SUBGROUPS * MATRIX_QUADS], sum_places[MATRIX_QUADS];
shared uvec4 left_places[SIDE * SIDE_PARTS];
shared uint first_spoiled;  // The first tile from whose values a NaN or an infinity was taken out.

layout(binding = 3) writeonly buffer Results { uvec4 results[]; };

uint thread, own_scratch;
uvec4 fetched1[FETCHES1], fetched2[FETCHES2];

{% for n, staged in [(1, "keys"), (2, "values")] %}
void fetch_{{ staged }}(uint tile) {
    EACH(n, FETCHES{{ n }}) {
        uint at = thread + n * THREADS;
        fetched{{ n }}[n] = part{{ n }}(tile + at / PARTS{{ n }}, end_key, at % PARTS{{ n }});
    }
}

void stage_{{ staged }}() {
    EACH(n, FETCHES{{ n }}) {
        uint at = thread + n * THREADS;
        if (KEYS * PARTS{{ n }} % THREADS == 0 || at < KEYS * PARTS{{ n }}) {{ staged }}[at / PARTS{{ n }} * PITCH{{ n }} + at % PARTS{{ n }}] = fetched{{ n }}[n];
    }
}

{% endfor %}
Right values_at(uint s, uint w) {
    Right part;
    coopMatLoad(part, values, s * SIDE * PITCH2 + w * SIDE_PARTS, PITCH2, BY_ROWS);
    return part;
}

// The sign bit of each half is set if it is not finite.
uvec4 not_finite(uvec4 words) {
    const uint EXPONENTS = {{ "0x7C007C00u" if dtype.name == "f16" else "0x7F807F80u" }};
    return (words & EXPONENTS) + (SIGNS - EXPONENTS) & SIGNS;
}

// A weight of 0 would not hide a value that is not finite, so such values become 0.
void clean_values(uint tile) {
    uvec4 found = uvec4(0);
    EACH(n, FETCHES2) found |= not_finite(fetched2[n]);
    [[dont_flatten]] if (found != uvec4(0)) {
        EACH(n, FETCHES2) fetched2[n] &= ~((not_finite(fetched2[n]) >> 15) * 0xFFFFu);
        atomicMin(first_spoiled, tile);
    }
}

// Lavapipe takes a subgroup's barrier for the workgroup's. Its subgroups are vectors, which need none.
void meet() {
    if (IN_LOCKSTEP) subgroupMemoryBarrierShared();
    else subgroupBarrier();
}

void to_scratch(Sums matrix) {
    meet();
    coopMatStore(matrix, scratch, own_scratch, QUADS, BY_ROWS);
    meet();
}

float scratch_at(uint place) { return scratch[own_scratch + place / 4][place % 4]; }

// Each element becomes the sum or the greatest of its row.
Sums along_rows(Sums matrix, bool is_sum) {
    to_scratch(matrix);
    if (gl_SubgroupInvocationID < SIDE) {
        uint at = own_scratch + gl_SubgroupInvocationID * QUADS;
        vec4 x = scratch[at];
        EACH(n, QUADS - 1) x = is_sum ? x + scratch[at + n + 1] : max(x, scratch[at + n + 1]);
        EACH(n, QUADS) scratch[at + n] = vec4(is_sum ? (x.x + x.y) + (x.z + x.w) : max(max(x.x, x.y), max(x.z, x.w)));
    }
    meet();
    coopMatLoad(matrix, scratch, own_scratch, QUADS, BY_ROWS);
    return matrix;
}

// Sums that took a cleaned value from a visible key become NaN. One more product counts those.
void spoil(inout Sums sums[BANDS][WIDTH], uint own_query, uint tile) {
    fetch_values(tile);
    EACH(n, FETCHES2) fetched2[n] = not_finite(fetched2[n]) >> 1;  // In either dtype, that bit alone is 2.
    barrier();
    stage_values();
    barrier();
    Left places, sees;
    coopMatLoad(places, left_places, 0, SIDE_PARTS, BY_ROWS);
    for (uint s = 0; s < SPAN; s++) EACH(band, BANDS) {
        EACH(i, places.length()) {
            uint place = uint(float(places[i]));
            sees[i] = {{ element }}(float(is_visible(own_query + band * SIDE + place / SIDE, tile + s * SIDE + place % SIDE)));
        }
        EACH(w, WIDTH) {
            Sums counts = coopMatMulAdd(sees, values_at(s, w), Sums(0.0));
            EACH(i, ELEMENTS) sums[band][w][i] = counts[i] > 0.0 ? NAN : sums[band][w][i];
        }
    }
}

// Returns whether each invocation holds the same places of a left operand as of a sum.
bool find_places() {
    for (uint at = thread; at < MATRIX_QUADS; at += THREADS) sum_places[at] = vec4(0, 1, 2, 3) + float(4 * at);
    for (uint at = thread; at < SIDE * SIDE_PARTS; at += THREADS) {
        uvec4 words;
        EACH(n, 4) words[n] = pack_{{ dtype }}(float(8 * at + 2 * n), float(8 * at + 2 * n + 1));
        left_places[at] = words;
    }
    if (thread == 0) first_spoiled = end_key;
    barrier();
    Sums of_sum;
    Left of_left;
    coopMatLoad(of_sum, sum_places, 0, QUADS, BY_ROWS);
    coopMatLoad(of_left, left_places, 0, SIDE_PARTS, BY_ROWS);
    bool are_alike = TRUSTS_PLACES && of_left.length() == ELEMENTS;
    EACH(i, ELEMENTS) are_alike = are_alike && of_sum[i] == float(of_left[i]);
    return subgroupAll(are_alike);
}

void store_sums(Sums sums, uint band_query, uint first_column) {
    to_scratch(sums);
    if (!IS_CHUNKED && VALUE_SIZE % 8 == 0) {
        EACH(n, (ELEMENTS + 7) / 8) {
            uint part = gl_SubgroupInvocationID + n * LANES;
            uint query = band_query + part / SIDE_PARTS, column = first_column + part % SIDE_PARTS * 8;
            if (part < SIDE * SIDE_PARTS && query < launch.queries && column < VALUE_SIZE) {
                vec4 a = scratch[own_scratch + 2 * part], b = scratch[own_scratch + 2 * part + 1];
                results[result_offset(query, column) / 8] = uvec4(
                    pack_{{ dtype }}(a.x, a.y), pack_{{ dtype }}(a.z, a.w), pack_{{ dtype }}(b.x, b.y), pack_{{ dtype }}(b.z, b.w));
            }
        }
    } else {
        EACH(n, ELEMENTS) {
            uint place = gl_SubgroupInvocationID + n * LANES, query = band_query + place / SIDE, column = first_column + place % SIDE;
            if (query < launch.queries && column < VALUE_SIZE) {
                if (IS_CHUNKED) store_state(query, column, scratch_at(place));
                else store_one3(result_offset(query, column), scratch_at(place));
            }
        }
    }
}

void store_rows(Sums matrix, uint band_query, uint place) {
    to_scratch(matrix);
    uint row = gl_SubgroupInvocationID;
    if (row < SIDE && band_query + row < launch.queries) store_state(band_query + row, place, scratch_at(row * SIDE));
}

void main() {
    // Unlike other kernels, this one returns before barriers. That hangs only Mali, which never gets it, and without
    // its two returns an H100 was measured at a third of the speed.
    if (work_index() >= launch.end_group) return;
    find_work(work_index());
    thread = gl_SubgroupID * LANES + gl_SubgroupInvocationID;
    own_scratch = gl_SubgroupID * MATRIX_QUADS;
    uint own_row = gl_SubgroupID * BANDS * SIDE, own_query = first_query + own_row;
    float scale = uintBitsToFloat(launch.scale) * (HAS_BIAS ? 1.0 : LOG2_E);
    fetch_keys(first_key);
    bool are_alike = find_places();

    // The queries pass through the keys' memory.
    Left queries[BANDS][DEPTH];
    EACH(pass, (QUERIES + KEYS - 1) / KEYS) {
        EACH(n, FETCHES1) {
            uint at = thread + n * THREADS, row = pass * KEYS + at / PARTS1;
            if (at < KEYS * PARTS1) keys[at / PARTS1 * PITCH1 + at % PARTS1] = part0(first_query + row, launch.queries, at % PARTS1);
        }
        barrier();
        if (own_row / KEYS == pass) {
            EACH(band, BANDS) EACH(d, DEPTH) {
                coopMatLoad(queries[band][d], keys, (own_row % KEYS + band * SIDE) * PITCH1 + d * SIDE_PARTS, PITCH1, BY_ROWS);
            }
        }
        barrier();
    }

    Sums tops[BANDS], totals[BANDS], sums[BANDS][WIDTH];
    EACH(band, BANDS) {
        tops[band] = Sums(LOWEST);
        totals[band] = Sums(0.0);
        EACH(w, WIDTH) sums[band][w] = Sums(0.0);
    }

    for (uint tile = first_key; tile < end_key; tile += KEYS) {
        stage_keys();
        barrier();
        fetch_values(tile);
        bool is_active = own_query < launch.queries && int(tile) < int(own_query + BANDS * SIDE + launch.diagonal);
        Left weights[BANDS][SPAN];
        if (is_active) {
            Sums scores[BANDS][SPAN];
            EACH(band, BANDS) EACH(s, SPAN) scores[band][s] = Sums(0.0);
            EACH(d, DEPTH) EACH(s, SPAN) {
                Right part;
                coopMatLoad(part, keys, s * SIDE * PITCH1 + d * SIDE_PARTS, PITCH1, gl_CooperativeMatrixLayoutColumnMajor);
                EACH(band, BANDS) scores[band][s] = coopMatMulAdd(queries[band][d], part, scores[band][s]);
            }
            EACH(band, BANDS) EACH(s, SPAN) EACH(i, ELEMENTS) {
                precise float scaled = scores[band][s][i] * scale;  // So that the top score less the top is 0.
                scores[band][s][i] = scaled;
            }

            [[dont_flatten]] if (MASK != NO_MASK || int(tile + KEYS - 1) > min(int(own_query + launch.diagonal), int(end_key) - 1)) {
                Sums places;
                coopMatLoad(places, sum_places, 0, QUADS, BY_ROWS);
                bool sees_any = false;
                EACH(band, BANDS) EACH(i, ELEMENTS) EACH(s, SPAN) {
                    uint query = own_query + band * SIDE + uint(places[i]) / SIDE, key = tile + s * SIDE + uint(places[i]) % SIDE;
                    bool sees = is_visible(query, key);
                    float score = biased(scores[band][s][i], query, key);
                    scores[band][s][i] = sees ? score : -INF;
                    sees_any = sees_any || sees;
                }
                is_active = subgroupAny(sees_any);
            }

            Sums highest[BANDS];
            bool is_too_high = false;
            EACH(band, BANDS) EACH(i, ELEMENTS) {
                float high = scores[band][0][i];
                EACH(s, SPAN - 1) high = max(high, scores[band][s + 1][i]);
                highest[band][i] = high;
                is_too_high = is_too_high || high - tops[band][i] > SLACK / TO_BITS;
            }
            [[dont_flatten]] if (subgroupAny(is_too_high)) {
                EACH(band, BANDS) {
                    Sums raised = along_rows(highest[band], false);
                    EACH(i, ELEMENTS) {
                        float top = max(raised[i], tops[band][i]), share = exp2((tops[band][i] - top) * TO_BITS);
                        tops[band][i] = top;
                        totals[band][i] *= share;
                        EACH(w, WIDTH) sums[band][w][i] *= share;
                    }
                }
            }

            EACH(band, BANDS) EACH(s, SPAN) {
                EACH(i, ELEMENTS) scores[band][s][i] = exp2((scores[band][s][i] - tops[band][i]) * TO_BITS);
                totals[band] += scores[band][s];
            }
            [[dont_flatten]] if (are_alike) {
                EACH(band, BANDS) EACH(s, SPAN) EACH(i, ELEMENTS) {
                    weights[band][s][i] = {{ element }}(scores[band][s][i]);
                }
            } else {
                Left places;
                coopMatLoad(places, left_places, 0, SIDE_PARTS, BY_ROWS);
                EACH(band, BANDS) EACH(s, SPAN) {
                    to_scratch(scores[band][s]);
                    EACH(i, places.length()) weights[band][s][i] = {{ element }}(scratch_at(uint(float(places[i]))));
                }
            }
        }

        if (MASK == BOOL_MASK || int(tile + KEYS - 1) > int(first_query + launch.diagonal)) clean_values(tile);
        stage_values();
        barrier();
        fetch_keys(tile + KEYS);
        if (is_active) {
            EACH(s, SPAN) EACH(w, WIDTH) {
                Right part = values_at(s, w);
                EACH(band, BANDS) sums[band][w] = coopMatMulAdd(weights[band][s], part, sums[band][w]);
            }
        }
    }
    for (uint tile = first_spoiled; tile < end_key; tile += KEYS) spoil(sums, own_query, tile);

    if (own_query >= launch.queries) return;
    EACH(band, BANDS) {
        uint band_query = own_query + band * SIDE;
        Sums total = along_rows(totals[band], true);
        if (IS_CHUNKED) {
            store_rows(tops[band] * (HAS_BIAS ? 1.0 : 1.0 / LOG2_E), band_query, VALUE_SIZE);
            store_rows(total, band_query, VALUE_SIZE + 1);
        } else {
            EACH(i, ELEMENTS) {
                float inverse = total[i] == 0.0 ? 1.0 : 1.0 / total[i];
                EACH(w, WIDTH) sums[band][w][i] *= inverse;
            }
        }
        EACH(w, WIDTH) store_sums(sums[band][w], band_query, w * SIDE);
    }
}
{% endblock %}
