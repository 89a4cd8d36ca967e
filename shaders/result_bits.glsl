// The target cannot render to 32-bit floats, so their bits are written as integers.
layout(location = 0) out uvec4 result_bits[TILE_PIXELS * TILE_SLICES];
vec4 result[TILE_PIXELS * TILE_SLICES];

void compute_result();

void main() {
    compute_result();
    EACH_SLICE(EACH_PIXEL(
        result_bits[s * TILE_PIXELS + p] = floatBitsToUint(result[s * TILE_PIXELS + p]);
    ))
}

#define main compute_result
