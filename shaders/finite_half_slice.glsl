// A texel holds two slices of half floats, none of them an infinity or NaN. Moved into the fields of
// a float, one is 2^112 times too small. A driver may flush those under 2^-14 to zero.
vec4 finite_half_slice(uvec4 words, int slice) {
    uvec4 bits = uvec4(ivec4(words << (16 - 16 * slice)) >> 3) & 0x8fffe000u;
    return uintBitsToFloat(bits) * uintBitsToFloat(uint(127 + 112) << 23);
}
