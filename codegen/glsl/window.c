/* Such a shader has three parts. The first defines `sums`, initial(p, s) and accumulate(run), and
 * depends on the kind of layer and on where its weights are. The second goes through the runs, and
 * depends on the sum's route. Between them comes the epilogue. */
#include "glsl/window.h"

#include "glsl/accessor.h"
#include "kernels.h"
#include "schedule/sliding.h"

#include <float.h>

static void define_each_tap(tn_shader *shader, const tn_sliding *w)
{
    const bool fenced = shader->stage->window.fences == TN_FENCE_TAPS;
    tn_shader_unroll(shader, fenced ? "EACH_UNFENCED_TAP" : "EACH_TAP", "k", w->taps);
    if (fenced) {
        tn_shader_int(shader, "tap_count", tn_dim_of(w->taps));
        tn_shader_include(shader, tn_file_fence_taps_glsl);
    }
}

static void declare_row(tn_shader *shader, const tn_sliding *w)
{
    const int pixels = shader->stage->result->tiling.tile_pixels, length = tn_row_length(w, pixels);
    tn_shader_constant(shader, "TAPS", w->taps);
    tn_shader_constant(shader, "STRIDE", w->axes[0].stride);
    tn_shader_constant(shader, "DILATION", w->axes[0].dilation);
    tn_shader_constant(shader, "ROW_LENGTH", length);
    tn_shader_flag(shader, "ROW_IS_CONTIGUOUS", length == tn_contiguous_length(w, pixels));
    tn_shader_unroll(shader, "EACH_SLOT", "i", length);
    define_each_tap(shader, w);
    if (w->dense)
        tn_shader_constant(shader, "LANES", tn_input_lanes(w));
}

static void define_literal_weights(tn_shader *shader, const tn_sliding *w)
{
    const int slices = shader->stage->result->tiling.tile_slices;
    const int count = shader->stage->draws[0].end_run * tn_weight_texels_per_run(w, slices);
    const float *values = shader->stage->window.weights_by_run;
    tn_text *code = &shader->code;
    tn_text_add(code, "\nconst vec4 WEIGHTS[%d] = vec4[](", count);
    for (int i = 0; i < 4 * count; i++)
        tn_text_add(code, "%s%s",
                    i % 4 ? ", "
                    : i   ? "),\n    vec4("
                          : "\n    vec4(",
                    tn_float_string(shader->job, values[i]));
    tn_text_add(code, "));\n");
    tn_shader_include(shader, tn_file_weights_literal_glsl);
}

static void define_block_weights(tn_shader *shader)
{
    const tn_buffer *result = shader->stage->result;
    tn_shader_constant(shader, "BLOCK_TEXELS", TN_BLOCK_TEXELS);
    tn_shader_int(shader, "slice_tiles", result->placement.tiles[result->tiling.lane_axis]);
    tn_shader_define_coordinate(shader, "own_slice_tile", result->tiling.lane_axis);
    tn_shader_include(shader, tn_file_weights_block_glsl);
    tn_shader_per_draw(shader, "block_start", TN_UNIFORM_FIRST_RUN_NUMBER);
}

static void define_packed_weights(tn_shader *shader, const tn_sliding *w)
{
    const bool bytes = w->packed->per_word == 4;
    tn_shader_flag(shader, "DENSE", w->dense);
    tn_shader_constant(shader, "PER_WORD", w->packed->per_word);
    tn_define_read(shader, "words");
    tn_define_read(shader, "scales");
    if (bytes && w->packed->grid->offset)
        tn_shader_float(shader, "weight_offset", tn_dim_of(w->packed->grid->offset));
    else if (bytes)
        tn_text_add(&shader->declarations, "const float weight_offset = 0.0;\n");
    tn_shader_include(shader, bytes ? tn_file_unpack_bytes_glsl : tn_file_unpack_halves_glsl);
    tn_shader_include(shader, tn_file_weights_packed_glsl);
}

static void define_weights(tn_shader *shader, const tn_sliding *w)
{
    switch (shader->stage->window.weights) {
    case TN_WEIGHTS_TEXTURE:
        if (w->packed)
            define_packed_weights(shader, w);
        else
            tn_define_read(shader, "weights");
        break;
    case TN_WEIGHTS_BLOCK:
        define_block_weights(shader);
        break;
    case TN_WEIGHTS_LITERAL:
        define_literal_weights(shader, w);
        break;
    }
}

static void define_pool_arithmetic(tn_shader *shader, const tn_sliding *w)
{
    const char *identity =
        tn_shader_number(shader, "identity", tn_dim_of(w->additive ? 0 : -FLT_MAX));
    tn_text_add(&shader->code, "\n#define combine %s\n#define initial(p, s) vec4(%s)\n",
                tn_define_operator(&shader->operators, w->additive ? TN_ADD : TN_MAXIMUM),
                identity);
}

static void declare_texels(tn_shader *shader, const tn_sliding *w)
{
    tn_shader_constant(shader, "TEXEL_SLICES", w->texel_slices);
    tn_shader_int(shader, "slice_count", w->slice_runs);
    tn_text_add(&shader->declarations, "uvec4 source_texels[%d];\n",
                tn_contiguous_length(w, shader->stage->result->tiling.tile_pixels));
}

static void define_accumulate(tn_shader *shader, const tn_sliding *w)
{
    declare_row(shader, w);
    if (!w->additive)
        tn_shader_include(shader, tn_file_maximum_glsl);
    if (w->texel_slices)
        declare_texels(shader, w);
    tn_define_read(shader, "source");
    tn_define_read(shader, "gate");
    if (w->has_weights) {
        define_weights(shader, w);
        tn_define_read(shader, "initial");
    } else {
        define_pool_arithmetic(shader, w);
    }
    const bool halves = shader->stage->window.half_arithmetic;
    if (halves)
        tn_text_add(&shader->code, "\nprecision mediump float;\n");
    tn_shader_include(shader, tn_file_window_glsl);
    if (w->gate.node)
        tn_shader_include(shader, tn_file_gate_glsl);
    tn_shader_include(shader, w->dense                               ? tn_file_conv_glsl
                              : shader->stage->result->tiling.packed ? tn_file_depthwise_slices_glsl
                              : w->has_weights                       ? tn_file_depthwise_glsl
                                                                     : tn_file_pool_glsl);
    if (halves)
        tn_text_add(&shader->code, "\nprecision highp float;\n");
    if (tn_define_read(shader, "source_words"))
        tn_shader_include(shader, tn_file_texel_runs_glsl);
    if (tn_find_read(shader->stage, "source")->skipped_axes)
        tn_shader_include(shader, tn_file_skip_outside_glsl);
}

/* Declares `runs`, and defines next_run(run). */
static void define_runs(tn_shader *shader, const tn_sliding *w)
{
    const int *runs = w->window_runs;
    const tn_dim counts[] = {tn_dim_of(runs[0]), tn_dim_of(runs[1]), tn_dim_of(runs[2]),
                             tn_dim_divide_up(w->slice_runs, tn_max(w->texel_slices, 1))};
    tn_shader_ints(shader, "runs", counts, 4);
    tn_text_add(&shader->declarations, "const bvec3 RUNS_MOVE = bvec3(%d, %d, %d);\n", runs[0] > 1,
                runs[1] > 1, runs[2] > 1);
    tn_shader_include(shader, tn_file_runs_glsl);
}

static void define_value_of(tn_shader *shader, const tn_sliding *w)
{
    tn_text_add(&shader->code, "\n#define value_of(sum) %s(sum)\n", w->additive ? "" : "lowered");
}

static void define_every_run(tn_shader *shader, const tn_sliding *w, int count)
{
    const bool fenced = shader->stage->window.fences == TN_FENCE_RUNS;
    if (fenced)
        tn_shader_int(shader, "runs_in_turn", tn_dim_of(count));
    tn_text_add(&shader->code, "\nvoid accumulate_every_run() {\n");
    for (int run = 0; run < count; run++) {
        int at[4];
        tn_locate_run(w, run, at);
        if (fenced && run > 0)
            tn_text_add(&shader->code, "    if (%d < runs_in_turn)\n    ", run);
        tn_text_add(&shader->code, "    accumulate(ivec4(%d, %d, %d, %d));\n", at[0], at[1], at[2],
                    at[3]);
    }
    tn_text_add(&shader->code, "}\n");
}

static void print_unrolled_sum(tn_shader *shader, const tn_sliding *w)
{
    tn_shader_constant(shader, "RUNS_X", w->window_runs[0]);
    tn_shader_constant(shader, "RUNS_Y", w->window_runs[1]);
    tn_shader_constant(shader, "RUNS_Z", w->window_runs[2]);
    define_every_run(shader, w, shader->stage->draws[0].end_run);
    tn_define_epilogue(shader);
    tn_shader_include_tile_kernel(shader, tn_file_sum_unrolled_glsl);
}

static void print_stepped_sum(tn_shader *shader, const tn_sliding *w)
{
    const tn_dim turns = tn_dim_divide(w->slice_runs, w->turn_slices);
    if (tn_dim_same(turns, 1))
        tn_shader_constant(shader, TN_TURN_COUNT, 1);
    else
        tn_shader_int(shader, TN_TURN_COUNT, turns);
    tn_text_add(&shader->declarations, "int " TN_TURN ";\n");
    tn_text_add(&shader->code, "\nvoid start_cursors() {\n%s}\n\nvoid step_cursors() {\n%s}\n",
                tn_text_string(&shader->cursor_starts), tn_text_string(&shader->cursor_steps));
    define_every_run(shader, w, w->turn_slices * tn_runs_per_slice(w));
    tn_shader_include(shader, shader->stage->window.half_arithmetic ? tn_file_turn_half_glsl
                                                                    : tn_file_turn_full_glsl);
    define_value_of(shader, w);
    tn_define_epilogue(shader);
    tn_shader_include_tile_kernel(shader, tn_file_sum_stepped_glsl);
}

/* Defines here() and go_to(place), for the coordinates in which the two tiles of a quad differ. */
static void define_places(tn_shader *shader)
{
    const tn_buffer *result = shader->stage->result;
    const char *x = tn_tile_variable(&result->tiling, result->tiling.pixel_axis);
    const int row_axis = result->tiling.pixel_axis - 1;
    const bool spans_rows =
        result->tiling.quad_axes == 2 && tn_placement_varies(&result->placement, row_axis);
    const char *y = spans_rows ? tn_tile_variable(&result->tiling, row_axis) : x;
    tn_text_add(&shader->code,
                "\nivec2 here() {\n    return ivec2(%s, %s);\n}\n"
                "\nvoid go_to(ivec2 place) {\n    %s = place.x;\n    %s = place.y;\n}\n",
                x, y, x, y);
}

static void print_shared_sum(tn_shader *shader)
{
    const bool is_quad = shader->stage->result->tiling.quad_axes;
    tn_shader_include(shader, tn_file_sharing_glsl);
    if (is_quad)
        define_places(shader);
    tn_shader_include(shader, is_quad ? tn_file_sum_quad_glsl : tn_file_sum_paired_glsl);
}

static void print_looping_sum(tn_shader *shader, const tn_sliding *w, tn_sum_route route)
{
    /* Each says which runs the loop takes, and how a sum begins and finishes. */
    static const char *const ENDS[] = {[TN_SUM_WHOLE] = tn_file_sum_whole_glsl,
                                       [TN_SUM_BLENDED] = tn_file_sum_blended_glsl,
                                       [TN_SUM_SCRATCH] = tn_file_sum_scratch_glsl};
    define_runs(shader, w);
    define_value_of(shader, w);
    if (route != TN_SUM_WHOLE) {
        tn_shader_per_draw(shader, "first_run", TN_UNIFORM_FIRST_RUN);
        tn_shader_per_draw(shader, "run_count", TN_UNIFORM_RUN_COUNT);
        tn_shader_per_draw(shader, "is_first", TN_UNIFORM_IS_FIRST);
        tn_shader_per_draw(shader, "is_last", TN_UNIFORM_IS_LAST);
    }
    tn_define_read(shader, "partial");
    if (route != TN_SUM_BLENDED)
        tn_define_epilogue(shader);
    if (w->packed)
        tn_shader_include(shader, tn_file_sum_scaled_glsl);
    if (shader->stage->result->tiling.paired) {
        print_shared_sum(shader);
    } else {
        tn_shader_include(shader, ENDS[route]);
        tn_shader_include_tile_kernel(shader, tn_file_sum_glsl);
    }
}

void tn_print_window(tn_shader *shader)
{
    const tn_sliding *w = &shader->stage->window.sliding;
    const tn_sum_route route = shader->stage->window.route;
    define_accumulate(shader, w);
    if (route == TN_SUM_UNROLLED)
        print_unrolled_sum(shader, w);
    else if (route == TN_SUM_STEPPED)
        print_stepped_sum(shader, w);
    else
        print_looping_sum(shader, w, route);
}

void tn_print_winograd_merge(tn_shader *shader)
{
    const tn_sliding *direct = &shader->stage->window.sliding;
    tn_define_read(shader, "planes");
    tn_shader_define_coordinate(shader, "result_row", 2);
    define_accumulate(shader, direct);
    define_runs(shader, direct);
    tn_define_epilogue(shader);
    tn_shader_include_tile_kernel(shader, tn_file_winograd_merge_glsl);
}
