// The target cannot render to 32-bit floats, so their bits are written as integers.
layout(location = 0) out uvec4 result_bits[LAYERS];
vec4 result[LAYERS];

void compute_result();

void main() {
    compute_result();
    EACH_LAYER(result_bits[i] = floatBitsToUint(result[i]);)
}

#define main compute_result
