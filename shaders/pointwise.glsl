// The epilogue does all the work.
vec4 compute(int p, int s) {
    return vec4(0.0);
}
