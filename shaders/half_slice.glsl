// A texel of half floats holds two slices. A CPU takes much longer over unpackHalf2x16.
vec4 half_slice(uvec4 words, int slice) {
    uvec4 top = words << (16 - 16 * slice);
    // With its three high bits set, the exponent is 2^112 too large, and all ones if the half's is.
    vec4 normal = uintBitsToFloat((top >> 3 & 0x0fffe000u) | 0x70000000u) *
                  uintBitsToFloat(uint(127 - 112) << 23);
    // Under 2^-14 a half has no leading one, and the second form is then the smaller. Comparing
    // their bits spares the driver its care for NaN.
    uvec4 magnitude = min(floatBitsToUint(normal), floatBitsToUint(2.0 * normal - 1.0 / 16384.0));
    return uintBitsToFloat(magnitude | (top & 0x80000000u));
}
