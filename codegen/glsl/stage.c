/* Prints each kind of stage: its uniforms, its reads, and then the kernel's file that uses them. */
#include "glsl/stage.h"

#include "glsl/accessor.h"
#include "glsl/selection.h"
#include "glsl/window.h"
#include "kernels.h"

/* Ends a kernel that has defined `vec4 compute(int p, int s)`, which gives one texel. */
static void print_map(tn_shader *shader)
{
    tn_define_epilogue(shader);
    tn_shader_include_tile_kernel(shader, tn_file_map_glsl);
}

static void print_copy(tn_shader *shader)
{
    tn_define_read(shader, "compute");
    print_map(shader);
}

static void print_pointwise(tn_shader *shader)
{
    tn_shader_include(shader, tn_file_pointwise_glsl);
    print_map(shader);
}

static void declare_taps(tn_shader *shader, tn_dim taps, int axis)
{
    tn_shader_flag(shader, "LANES_DIFFER", shader->stage->lanes_differ);
    tn_shader_int(shader, "tap_count", taps);
    tn_shader_int(shader, "source_size", shader->stage->node->inputs[0]->shape.dims[axis]);
    tn_define_read(shader, "source");
}

static void print_sample(tn_shader *shader)
{
    const tn_node *node = shader->stage->node;
    declare_taps(shader, tn_sample_taps(node), node->axis);
    tn_define_read(shader, "indices");
    if (!tn_define_read(shader, "weights"))
        tn_text_add(&shader->code, "\n#define weights(tap, p, s) 1.0\n");
    tn_shader_include(shader, tn_file_sample_glsl);
    print_map(shader);
}

static void print_resample(tn_shader *shader)
{
    const tn_node *node = shader->stage->node;
    const tn_resampling *r = &node->resample;
    declare_taps(shader, tn_resample_taps(node), r->axis);
    tn_define_read(shader, "coordinates");
    tn_shader_flag(shader, "NEAREST", r->filter == TN_INTERPOLATE_NEAREST);
    tn_shader_flag(shader, "CUBIC", r->filter == TN_INTERPOLATE_CUBIC);
    tn_shader_flag(shader, "EXCLUDE_OUTSIDE", r->exclude_outside);
    tn_shader_ints(shader, "mapping", (const tn_dim[]){r->stride, r->offset, r->denominator}, 3);
    tn_shader_float(shader, "radius", tn_resample_radius(node));
    tn_shader_float(shader, "narrowing", tn_dim_ratio(1, r->widening));
    tn_shader_float(shader, "cubic_coefficient", tn_dim_of(r->cubic_coefficient));
    tn_shader_include(shader, tn_file_resample_glsl);
    print_map(shader);
}

static void print_bilinear(tn_shader *shader)
{
    const tn_node *node = shader->stage->node;
    tn_dim sizes[2];
    for (int i = 0; i < 2; i++) {
        const tn_resampling *r = &node->bilinear[i];
        sizes[i] = node->inputs[0]->shape.dims[r->axis];
        tn_shader_ints(shader, i ? "row_mapping" : "column_mapping",
                       (const tn_dim[]){r->stride, r->offset, r->denominator}, 3);
    }
    tn_shader_ints(shader, "source_size", sizes, 2);
    tn_shader_flag(shader, "LANES_DIFFER", shader->stage->lanes_differ);
    tn_define_read(shader, "source");
    tn_define_read(shader, "columns");
    tn_define_read(shader, "rows");
    tn_shader_include(shader, tn_file_bilinear_glsl);
    print_map(shader);
}

static void print_warp(tn_shader *shader)
{
    const tn_node *node = shader->stage->node;
    const tn_dim *dims = node->inputs[0]->shape.dims;
    tn_shader_flag(shader, "ZERO_BORDER", node->warp.zero_border);
    tn_shader_flag(shader, "ALIGN_CORNERS", node->warp.align_corners);
    tn_shader_ints(shader, "source_size", (const tn_dim[]){dims[3], dims[2]}, 2);
    tn_define_read(shader, "source");
    tn_define_read(shader, "grid");
    tn_shader_include(shader, tn_file_warp_glsl);
    print_map(shader);
}

static void print_reduce(tn_shader *shader)
{
    static const struct {
        tn_pointwise_op combiner;
        const char *neutral_lane; /* changes nothing in a texel x, whose first lane is in use */
    } KINDS[] = {
        [TN_REDUCE_SUM] = {TN_ADD, "0.0"},          [TN_REDUCE_MEAN] = {TN_ADD, "0.0"},
        [TN_REDUCE_MAX] = {TN_MAXIMUM, "x[0]"},     [TN_REDUCE_MIN] = {TN_MINIMUM, "x[0]"},
        [TN_REDUCE_PRODUCT] = {TN_MULTIPLY, "1.0"},
    };
    static const char *const TERMS[] = {[TN_TERM_ITSELF] = "(x - shift)",
                                        [TN_TERM_EXPONENTIAL] = "exp(x - shift)",
                                        [TN_TERM_SQUARE] = "((x - shift) * (x - shift))",
                                        [TN_TERM_INDEX] = "index_if_equal(x, shift, k)"};
    const tn_stage *stage = shader->stage;
    tn_shader_flag(shader, "ACROSS_LANES", stage->reduce.across_lanes);
    tn_shader_int(shader, "axis_size", stage->reduce.size);
    tn_shader_int(shader, "chunk_size", stage->reduce.chunk);
    if (stage->reduce.row_axis == TN_NO_AXIS)
        tn_shader_constant(shader, "row_count", 1);
    else
        tn_shader_int(shader, "row_count", stage->reduce.rows);
    tn_shader_float(shader, "scale", stage->reduce.scale);
    tn_define_read(shader, "source");
    tn_shader_define_coordinate(shader, "chunk_index", stage->reduce.axis);
    tn_text_add(&shader->code,
                "#define combine %s\n#define neutral_lane(x) %s\n#define term(x, shift, k) %s\n",
                tn_define_operator(&shader->operators, KINDS[stage->reduce.kind].combiner),
                KINDS[stage->reduce.kind].neutral_lane, TERMS[stage->reduce.term]);
    if (stage->reduce.term == TN_TERM_INDEX) {
        tn_shader_flag(shader, "LAST", stage->reduce.kind == TN_REDUCE_MAX);
        tn_shader_include(shader, tn_file_index_if_equal_glsl);
    }
    if (!tn_define_read(shader, "centre"))
        tn_text_add(&shader->code, "#define centre(p, s) vec4(0.0)\n");
    if (stage->reduce.with_spread) {
        tn_text_add(&shader->code, "#define spread_term(x, shift, k) %s\n",
                    TERMS[stage->reduce.spread_term]);
        tn_shader_include(shader, tn_file_spread_glsl);
    } else {
        tn_define_epilogue(shader);
    }
    tn_shader_include_tile_kernel(shader, tn_file_reduce_glsl);
}

static void print_normalize(tn_shader *shader)
{
    static const char *const FORMULAS[] = {
        [TN_NORMALIZE_SOFTMAX] = "exp(x) / spread(p, s)",
        [TN_NORMALIZE_LOG_SOFTMAX] = "x - log(spread(p, s))",
        [TN_NORMALIZE_STANDARD] = "x * inversesqrt(spread(p, s) + epsilon)",
        [TN_NORMALIZE_RMS] = "x * inversesqrt(spread(p, s) + epsilon)",
    };
    const tn_node *node = shader->stage->node;
    const tn_normalization kind = node->normalize.kind;
    if (kind == TN_NORMALIZE_STANDARD || kind == TN_NORMALIZE_RMS)
        tn_shader_float(shader, "epsilon", tn_dim_of(node->normalize.epsilon));
    tn_define_read(shader, "source");
    const bool centred = tn_define_read(shader, "centre");
    tn_define_read(shader, "spread");
    tn_text_add(&shader->code,
                "\nvec4 compute(int p, int s) {\n    vec4 x = source(p, s)%s;\n    return %s;\n}\n",
                centred ? " - centre(p, s)" : "", FORMULAS[kind]);
    print_map(shader);
}

static void print_winograd_split(tn_shader *shader)
{
    tn_define_read(shader, "source");
    tn_shader_define_coordinate(shader, "plane", 2);
    tn_shader_include(shader, tn_file_winograd_split_glsl);
    print_map(shader);
}

static void print_output(tn_shader *shader)
{
    tn_define_read(shader, "source");
    tn_shader_include(shader, tn_file_output_glsl);
}

const tn_shader *tn_print_stage(const tn_schedule *schedule, const tn_stage *stage,
                                const bool *as_uniforms)
{
    static void (*const PRINTERS[])(tn_shader *) = {
        [TN_KERNEL_COPY] = print_copy,
        [TN_KERNEL_POINTWISE] = print_pointwise,
        [TN_KERNEL_SAMPLE] = print_sample,
        [TN_KERNEL_RESAMPLE] = print_resample,
        [TN_KERNEL_BILINEAR] = print_bilinear,
        [TN_KERNEL_WARP] = print_warp,
        [TN_KERNEL_REDUCE] = print_reduce,
        [TN_KERNEL_NORMALIZE] = print_normalize,
        [TN_KERNEL_WINDOW] = tn_print_window,
        [TN_KERNEL_WINOGRAD_SPLIT] = print_winograd_split,
        [TN_KERNEL_WINOGRAD_MERGE] = tn_print_winograd_merge,
        [TN_KERNEL_MERGE] = tn_print_merge,
        [TN_KERNEL_OVERLAPS] = tn_print_overlaps,
        [TN_KERNEL_KEEP] = tn_print_keep,
        [TN_KERNEL_STRIKE] = tn_print_strike,
        [TN_KERNEL_OUTPUT] = print_output,
    };
    tn_shader *shader = tn_shader_begin(schedule->graph->job, &schedule->target, stage);
    shader->as_uniforms = as_uniforms;
    PRINTERS[stage->kernel](shader);
    tn_shader_finish(shader);
    return shader;
}
