/* Needs runs, accumulate(run), next_run(run), initial(p, s) and epilogue(value, p, s). Gives main(). */
// Two neighbouring fragments share a tile of two slices. Each sums both over half of the input's
// channels, a derivative adds the halves, and each writes one slice.

// Whether dFdx is, in both rows of this quad, the odd column's value less the even column's.
bool derivatives_join_pairs(vec2 odd) {
    float across = dFdx(odd.x), twist = dFdy(dFdx(odd.x * odd.y));
    return across == 1.0 && abs(twist) == 1.0;
}

// Derivatives need the whole quad, so no fragment returns early.
void main() {
    ivec2 odd = ivec2(gl_FragCoord.xy) & 1;
    bool inside = locate(fragment_index() >> 1);
    bool joined = derivatives_join_pairs(vec2(odd));

    // Where they do not, each fragment does the whole sum.
    int middle = runs.w >> 1;
    int first = joined && odd.x == 1 ? middle : 0;
    int end = joined && odd.x == 0 ? middle : runs.w;
    int run_count = inside ? runs.x * runs.y * runs.z * (end - first) : 0;

    EACH_SLICE(EACH_PIXEL(sums[s * TILE_PIXELS + p] = vec4(0.0);))
    ivec4 run = ivec4(0, 0, 0, first);
    if (run_count > 0) {
        do { // llvmpipe would go through the body of a `for` once more
            accumulate(run);
            run = next_run(run);
        } while (--run_count > 0);
    }

    float side = odd.x == 1 ? 1.0 : -1.0;
    vec4 bias = initial(0, odd.x);
    EACH_PIXEL(
        vec4 total[2];
        EACH_SLICE(
            vec4 part = sums[s * TILE_PIXELS + p];
            vec4 both = dFdx(side * part);
            total[s] = joined ? both : part;
        )
        result[p] = epilogue(bias + (odd.x == 1 ? total[1] : total[0]), p, odd.x);
    )
}
