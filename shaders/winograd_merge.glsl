/* Needs result_row, planes(plane, p, s), epilogue(value, p, s), and for the direct sum runs,
 * window_runs(), initial(p, s), accumulate(run) and next_run(run). Gives compute_tile(). */
// Row r of a band weighs the middle planes by 1, -1, 2 and -2 to the power r. The first row also
// takes the first plane, and the last row the last.
vec4 merge(int p) {
    int r = result_row & 3;
    float sign_of_odd = (r & 1) == 0 ? 1.0 : -1.0;
    vec4 end = planes(r == 0 ? 0 : 5, p, 0);
    return (r == 0 || r == 3 ? end : vec4(0.0)) +
           (planes(1, p, 0) + sign_of_odd * planes(2, p, 0)) +
           (planes(3, p, 0) + sign_of_odd * planes(4, p, 0)) * float(1 << r);
}

// By its bits: a driver may assume that isinf() and isnan() are false.
bvec4 is_not_finite(vec4 x) {
    return equal(floatBitsToUint(x) & 0x7f800000u, uvec4(0x7f800000u));
}

// The planes mix a band's rows, so an infinity or NaN in one reaches results that do not depend on
// it. Whatever comes out as not finite is therefore summed again, directly from the input.
void compute_tile() {
    vec4 merged[TILE_PIXELS];
    vec4 all_merged = vec4(0.0);
    EACH_PIXEL(merged[p] = merge(p); all_merged += merged[p]; sums[p] = vec4(0.0);)

    int run_count = any(is_not_finite(all_merged)) ? window_runs() * runs.w : 0;
    ivec4 run = ivec4(0);
    for (int i = 0; i < run_count; i++) {
        accumulate(run);
        run = next_run(run);
    }
    EACH_PIXEL(
        vec4 sum = select(is_not_finite(merged[p]), sums[p], merged[p]);
        result[p] = epilogue(initial(p, 0) + sum, p, 0);
    )
}
