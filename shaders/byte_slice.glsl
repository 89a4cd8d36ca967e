// A texel of a quantized tensor holds four slices, one in each byte of its words.
vec4 byte_slice(uvec4 words, int slice, float lowest, float scale) {
    return (vec4(ivec4(words >> (8 * slice)) & 255) + lowest) * scale;
}
