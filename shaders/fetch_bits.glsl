// The target cannot render to 32-bit floats, so this tensor holds their bits as integers.
vec4 fetch(highp usampler2DArray tensor, int fold, int tile, int layer) {
    return uintBitsToFloat(texelFetch(tensor, ivec3(unfold(tile, fold), layer), 0));
}

float fetch_flat(highp usampler2DArray tensor, int fold, int element) {
    return fetch(tensor, fold, element >> 2, 0)[element & 3];
}
