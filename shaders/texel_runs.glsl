/* Needs TEXEL_SLICES, slice_count, source_texels, source_words(run, offset) and accumulate(run), and
 * replaces the last. */
// A texel of the input holds several slices, so one fetch serves the runs of them all. Here run.w
// counts texels.
void accumulate_texel(ivec4 run) {
    run.w *= TEXEL_SLICES;
    EACH_SLOT(source_texels[SLOT_OFFSET(i)] = source_words(run, SLOT_OFFSET(i));)
    int end = min(run.w + TEXEL_SLICES, slice_count);
    do {
        accumulate(run);
    } while (++run.w < end);
}

#define accumulate accumulate_texel
