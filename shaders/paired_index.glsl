// The two slices of a paired tile lie one above the other, so a row of tiles takes two of texels.
int paired_index(int tile, int slice, int is_paired, int row_bits) {
    return tile + ((((tile >> row_bits) + (slice & 1)) & -is_paired) << row_bits);
}
