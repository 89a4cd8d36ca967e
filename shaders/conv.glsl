// Each texel of weights serves every pixel of the tile, and each input every slice.
void accumulate(ivec4 run) {
    load_row(run);
    EACH_TAP(EACH_SLICE(EACH_LANE(
        vec4 weight = weights(run, k, c, s);
        EACH_PIXEL(sums[s * TILE_PIXELS + p] += weight * ROW(p, k)[c];)
    )))
}
