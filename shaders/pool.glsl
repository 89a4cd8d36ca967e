void accumulate(ivec4 run) {
    load_row(run);
    EACH_TAP(EACH_PIXEL(sums[p] = combine(sums[p], ROW(p, k));))
}
