/* Needs axis_size, scale, source(row, k) and spread_term(x, shift, k). Gives epilogue(value, p, s),
 * for reduce.glsl. */
// Once a normalization's centre is known, a second loop finds the spread about it. Each gets a lane.
vec4 epilogue(vec4 shift, int p, int s) {
    vec4 total = vec4(0.0);
    for (int k = 0; 4 * k < axis_size; k++) {
        vec4 x = source(0, k);
        total += fill_lanes_outside(spread_term(x, shift, k), 4 * k, axis_size, 0.0);
    }
    total += total.zwxy;
    return vec4(shift.x, (total.x + total.y) * scale, 0.0, 0.0);
}
