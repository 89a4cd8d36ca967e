/* Needs runs, window_runs(), sums, initial(p, s) and epilogue(value, p, s). Gives what
 * sum_paired.glsl and sum_quad.glsl have in common. */
// Neighbouring fragments share a sum: each takes a part of the input's channels, and derivatives
// add the parts. Those need all four fragments of a square, so none returns early.
ivec2 odd;
bool joined; // without it, each fragment does the whole sum

// GLSL ES lets a driver take one derivative for a whole square, and that would be of no use here.
void meet_neighbours() {
    odd = ivec2(gl_FragCoord.xy) & 1;
    float corner = float(odd.x & odd.y);
    vec2 across = vec2(dFdx(corner), dFdy(corner));
    joined = dFdy(across.x) == 1.0 && dFdx(across.y) == 1.0 && across == vec2(odd.yx);
}

int own_tile() {
    return (int(gl_FragCoord.y) >> 1 << result_row_bits) + int(gl_FragCoord.x);
}

// Gives the first run and the number of runs in one of 2^bits parts of the sum.
int take_part(int part, int bits, out ivec4 run) {
    int first = joined ? (runs.w * part) >> bits : 0;
    int end = joined ? (runs.w * (part + 1)) >> bits : runs.w;
    run = ivec4(0, 0, 0, first);
    return window_runs() * (end - first);
}

// Of two sums, the even fragment gets the first and the odd one the second. With the even one's
// part negated, their difference is the exact sum.
#define JOIN(derivative, is_odd) \
    float side = is_odd ? 1.0 : -1.0; \
    vec4 both_first = derivative(side * first), both_second = derivative(side * second); \
    return joined ? (is_odd ? both_second : both_first) : (is_odd ? second : first);

vec4 join_across(vec4 first, vec4 second) { JOIN(dFdx, (odd.x == 1)) }
vec4 join_down(vec4 first, vec4 second) { JOIN(dFdy, (odd.y == 1)) }

void write_own_slice() {
    vec4 bias = initial(0, odd.y);
    EACH_PIXEL(result[p] = epilogue(bias + join_down(sums[p], sums[TILE_PIXELS + p]), p, odd.y);)
}
