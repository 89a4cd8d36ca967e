// The two slices of a paired tile lie one above the other, so a row of tiles takes two of texels.
int paired_index(int tile, int slice, int row_bits) {
    return tile + (((tile >> row_bits) + slice) << row_bits);
}
