void main() {
    if (!locate(fragment_index()))
        return;
    EACH_SLICE(EACH_PIXEL(result[s * TILE_PIXELS + p] = epilogue(compute(p, s), p, s);))
}
