/* Needs sharing.glsl, here(), go_to(place), accumulate(run) and next_run(run). Gives main().
 * sum.glsl says why the loop tests at its end. */
// Two pairs side by side, whose tiles have the same weights. Each of the four fragments sums both
// tiles over a quarter of the input's channels, and the driver merges the fetches of the weights.
void add_run(ivec4 run, ivec2 place, inout vec4 totals[2 * TILE_PIXELS]) {
    go_to(place);
    sums = totals;
    accumulate(run);
    totals = sums;
}

void main() {
    locate(own_tile() | 1);
    ivec2 right = here();
    bool inside = locate(own_tile() & ~1);
    ivec2 left = here();
    meet_neighbours();
    ivec4 run;
    int run_count = take_part(2 * odd.y + odd.x, 2, run) * int(inside);

    vec4 left_sums[2 * TILE_PIXELS], right_sums[2 * TILE_PIXELS];
    EACH_SLICE(EACH_PIXEL(left_sums[s * TILE_PIXELS + p] = vec4(0.0);))
    right_sums = left_sums;
    if (run_count > 0) {
        do {
            add_run(run, left, left_sums);
            add_run(run, right, right_sums);
            run = next_run(run);
        } while (--run_count > 0);
    }

    EACH_SLICE(EACH_PIXEL(
        const int i = s * TILE_PIXELS + p;
        sums[i] = join_across(left_sums[i], right_sums[i]);
    ))
    go_to(odd.x == 1 ? right : left);
    write_own_slice();
}
