/* Needs accumulate(run), next_run(run), and from one of the sum_ files first_run, run_count,
 * begin(p, s) and finish(sum, p, s). Gives compute_tile(). There is at least one run, so the loop
 * tests at its end: llvmpipe goes through the whole body after a test at the top has failed. */
void compute_tile() {
    EACH_SLICE(EACH_PIXEL(sums[s * TILE_PIXELS + p] = begin(p, s);))
    ivec4 run = first_run;
    int runs_left = run_count;
    do {
        accumulate(run);
        run = next_run(run);
    } while (--runs_left > 0);
    EACH_SLICE(EACH_PIXEL(result[s * TILE_PIXELS + p] = finish(sums[s * TILE_PIXELS + p], p, s);))
}
