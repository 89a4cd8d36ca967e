// A run is a place in the window (x, y, z) and a slice of the input (w).
ivec4 next_run(ivec4 run) {
    run.x += 1;
    run.y += int(run.x == runs.x);
    run.z += int(run.y == runs.y);
    run.w += int(run.z == runs.z);
    return run * ivec4(notEqual(run, runs));
}

void main() {
    if (!locate(fragment_index()))
        return;
    EACH_SLICE(EACH_PIXEL(sums[s * TILE_PIXELS + p] = begin(p, s);))
    ivec4 run = first_run;
    for (int i = 0; i < run_count; i++) {
        accumulate(run);
        run = next_run(run);
    }
    EACH_SLICE(EACH_PIXEL(result[s * TILE_PIXELS + p] = finish(sums[s * TILE_PIXELS + p], p, s);))
}
