vec4 sums[TILE_PIXELS * TILE_SLICES];

// The inputs of one run: all from the first to the last, or one for each pixel and tap.
vec4 row[ROW_LENGTH];

#define ROW(p, k) row[ROW_IS_CONTIGUOUS ? p * STRIDE + k * DILATION : p * TAPS + k]

void load_row(ivec4 run) {
    EACH_SLOT(row[i] = source(run, ROW_IS_CONTIGUOUS ? i : i / TAPS * STRIDE + i % TAPS * DILATION);)
}
