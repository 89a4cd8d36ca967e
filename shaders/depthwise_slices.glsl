/* Needs weights(run, k, c, s), besides window.glsl. Gives accumulate(run). */
// Each slice of the tile has inputs of its own, which run.w chooses. Where they are packed in one
// texel, the driver merges their fetches.
void accumulate_slice(ivec4 run, int s) {
    vec4 weight[TAPS];
    LOAD_ROW(ivec4(run.xyz, s))
    EACH_TAP(weight[k] = weights(run, k, 0, s);)
    EACH_PIXEL(EACH_TAP(sums[s * TILE_PIXELS + p] += weight[k] * ROW(p, k);))
}

void accumulate(ivec4 run) {
    EACH_SLICE(accumulate_slice(run, s);)
}
