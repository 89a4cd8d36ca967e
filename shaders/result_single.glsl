layout(location = 0) out vec4 result[1];

void compute_result();

// The test never holds. llvmpipe compiles a shader of one output twice, unless it might discard.
void main() {
    compute_result();
    if (result_end < 0) discard;
}

#define main compute_result
