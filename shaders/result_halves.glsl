// The two slices of a pixel fit one texel, as half floats.
layout(location = 0) out uvec4 result_words[TILE_PIXELS];
vec4 result[TILE_PIXELS * TILE_SLICES];

void compute_result();

// Gives the nearest finite half to a finite value. A CPU takes much longer over packHalf2x16.
uvec4 halves_of(vec4 value) {
    const uint INFINITY = 0x7f800000u, LARGEST_HALF = 0x7bffu;
    uvec4 magnitude = floatBitsToUint(value) & 0x7fffffffu;
    // Under 2^-14 a half has no leading one, and the second form is then the larger.
    uvec4 bits = max(magnitude, floatBitsToUint(0.5 * abs(value) + 1.0 / 32768.0));
    bits = min((bits - (112u << 23) + 0x1000u) >> 13, LARGEST_HALF);
    // The next two codes after the largest half are an infinity and a NaN.
    bits += ((INFINITY - 1u - magnitude) >> 31) + ((INFINITY - magnitude) >> 31);
    return bits | (floatBitsToUint(value) >> 16 & 0x8000u);
}

void main() {
    compute_result();
    EACH_PIXEL(result_words[p] = halves_of(result[p]) | halves_of(result[TILE_PIXELS + p]) << 16;)
}

#define main compute_result
