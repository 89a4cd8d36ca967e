// Each texel of weights serves every pixel of the tile, and each input every slice. A tap's weights
// are all fetched before any is used, since a CPU spills the sums around every fetch.
void accumulate(ivec4 run) {
    vec4 weight[LANES];
    load_row(run);
    EACH_SLICE(EACH_TAP(
        EACH_LANE(weight[c] = weights(run, k, c, s);)
        EACH_PIXEL(EACH_LANE(sums[s * TILE_PIXELS + p] += weight[c] * ROW(p, k)[c];))
    ))
}
