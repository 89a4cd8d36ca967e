void accumulate(ivec4 run) {
    load_row(run);
    EACH_TAP(
        vec4 weight = weights(run, k, 0, 0);
        EACH_PIXEL(sums[p] += weight * ROW(p, k);)
    )
}
