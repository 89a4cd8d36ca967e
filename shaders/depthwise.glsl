void accumulate(ivec4 run) {
    vec4 weight[TAPS];
    load_row(run);
    EACH_TAP(weight[k] = weights(run, k, 0, 0);)
    EACH_PIXEL(EACH_TAP(sums[p] += weight[k] * ROW(p, k);))
}
