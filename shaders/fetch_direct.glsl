vec4 fetch(sampler2DArray tensor, int fold, int tile, int layer) {
    return texelFetch(tensor, ivec3(unfold(tile, fold), layer), 0);
}
