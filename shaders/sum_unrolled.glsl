// Every run is spelled out, so that the weights are constants of the arithmetic.
void main() {
    if (!locate(fragment_index()))
        return;
    EACH_SLICE(EACH_PIXEL(sums[s * TILE_PIXELS + p] = initial(p, s);))
    EACH_RUN(accumulate(ivec4(r, r / RUNS_X, r / (RUNS_X * RUNS_Y), r / (RUNS_X * RUNS_Y * RUNS_Z)) %
                        ivec4(RUNS_X, RUNS_Y, RUNS_Z, r + 1));)
    EACH_SLICE(EACH_PIXEL(result[s * TILE_PIXELS + p] = epilogue(sums[s * TILE_PIXELS + p], p, s);))
}
