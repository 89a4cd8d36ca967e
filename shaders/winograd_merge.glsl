// Row r of a band weighs the middle planes by 1, -1, 2 and -2 to the power r. The first row also
// takes the first plane, and the last row the last.
vec4 compute(int p, int s) {
    int r = row & 3;
    float sign_of_odd = (r & 1) == 0 ? 1.0 : -1.0;
    vec4 end = source(r == 0 ? 0 : 5, p, s);
    return initial(p, s) + (r == 0 || r == 3 ? end : vec4(0.0)) +
           (source(1, p, s) + sign_of_odd * source(2, p, s)) +
           (source(3, p, s) + sign_of_odd * source(4, p, s)) * float(1 << r);
}
