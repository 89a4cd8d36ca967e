/* Needs gate(run), besides window.glsl. Gives LOAD_ROW(run) anew. */
// Each channel of the input is multiplied by its gate, which is the same all along the row.
#undef LOAD_ROW
#define LOAD_ROW(run) vec4 row[ROW_LENGTH], factor = gate(run); EACH_SLOT(row[i] = factor * source(run, SLOT_OFFSET(i));)
