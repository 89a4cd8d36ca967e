/* Needs sharing.glsl, accumulate(run) and next_run(run). Gives main(). sum.glsl says why
 * the loop tests at its end. */
// Two fragments, one above the other, share a tile of two slices. Each sums both over half of the
// input's channels, and writes one.
void main() {
    bool inside = locate(own_tile());
    meet_neighbours();
    ivec4 run;
    int run_count = take_part(odd.y, 1, run) * int(inside);

    EACH_SLICE(EACH_PIXEL(sums[s * TILE_PIXELS + p] = vec4(0.0);))
    if (run_count > 0) {
        do {
            accumulate(run);
            run = next_run(run);
        } while (--run_count > 0);
    }
    write_own_slice();
}
