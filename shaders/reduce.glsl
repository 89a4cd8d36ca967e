/* Needs ACROSS_LANES, axis_size, chunk_size, chunk_index, row_count, scale, source(row, k),
 * centre(p, s), term(x, shift, k), combine(a, b), neutral_lane(x) and epilogue(value, p, s). Gives
 * compute_tile(). */
// Reduces one chunk of one axis, in each of some rows. It starts from the first element, since the
// identity of a maximum is an infinity, which a driver with fast math may assume away.
void compute_tile() {
    int first = chunk_index * chunk_size;
    int end = min(first + chunk_size, ACROSS_LANES ? (axis_size + 3) >> 2 : axis_size);
    vec4 shift = centre(0, 0);
    vec4 total = vec4(0.0);
    for (int row = 0; row < row_count; row++) {
        for (int k = first; k < end; k++) {
            vec4 x = source(row, k);
            x = term(x, shift, k);
            if (ACROSS_LANES)
                x = fill_lanes_outside(x, 4 * k, axis_size, neutral_lane(x));
            total = row + k == first ? x : combine(total, x);
        }
    }
    if (ACROSS_LANES) {
        total = combine(total, total.zwxy);
        total = combine(total, total.yxwz);
    }
    result[0] = epilogue(total * scale, 0, 0);
}
