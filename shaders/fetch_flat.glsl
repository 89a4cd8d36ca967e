float fetch_flat(sampler2DArray tensor, int fold, int element) {
    return fetch(tensor, fold, element >> 2, 0)[element & 3];
}
