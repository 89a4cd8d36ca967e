/* Needs runs and RUNS_MOVE. Gives window_runs() and next_run(run). */
int window_runs() {
    return (RUNS_MOVE.x ? runs.x : 1) * (RUNS_MOVE.y ? runs.y : 1) * (RUNS_MOVE.z ? runs.z : 1);
}

void advance(inout int at, int end, inout int carry) {
    at += carry;
    carry = int(at == end);
    at = at == end ? 0 : at;
}

// A run is a place in the window (x, y, z) and a slice of the input (w).
ivec4 next_run(ivec4 run) {
    int carry = 1;
    if (RUNS_MOVE.x) advance(run.x, runs.x, carry);
    if (RUNS_MOVE.y) advance(run.y, runs.y, carry);
    if (RUNS_MOVE.z) advance(run.z, runs.z, carry);
    run.w += carry;
    return run;
}
