// Reduces one chunk of one axis.
void main() {
    if (!locate(fragment_index()))
        return;
    int first = chunk_index * chunk_size;
    int end = min(first + chunk_size, ACROSS_LANES ? (axis_size + 3) >> 2 : axis_size);
    vec4 shift = centre(0, 0);
    vec4 total = vec4(IDENTITY);
    for (int k = first; k < end; k++) {
        vec4 x = source(k) - shift;
        x = term(x);
        total = combine(total, ACROSS_LANES ? fill_lanes_outside(x, 4 * k, axis_size, IDENTITY) : x);
    }
    if (ACROSS_LANES) {
        total = combine(total, total.zwxy);
        total = combine(total, total.yxwz);
    }
    result[0] = epilogue(total * scale, 0, 0);
}
