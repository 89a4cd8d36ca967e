/* Needs runs, window_runs(), initial(p, s), value_of(sum) and epilogue(value, p, s). Goes before sum.glsl. */
// One draw does the whole sum.
#define first_run ivec4(0)
#define run_count (window_runs() * runs.w)
#define begin initial
#define finish(sum, p, s) epilogue(value_of(sum), p, s)
