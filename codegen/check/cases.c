#include "check/cases.h"

#include "texelnet/gpu.h"

#include <stdio.h>

enum {
    OPEN = 1 << 0,
    FP16 = 1 << 1,
    SPLIT = 1 << 2,
    NO_FLOAT_BLEND = 1 << 3,
    HALF_FLOATS_ONLY = 1 << 4,
    OTHER_KIND = 1 << 5,      /* a GPU gets the shaders of a CPU, and a CPU those of a GPU */
    ANY_TILE = 1 << 6,        /* that the draw buffers hold, pairs included */
    SMALL_PARTS = 1 << 7,     /* of each draw, as for a watchdog */
    HALF_ARITHMETIC = 1 << 8, /* on any device, in the stepped loop of a GPU with ample registers */
    PACKED = 1 << 9,          /* storage, on any device, in the loop of a CPU */
    FENCES = 1 << 10,         /* on any device, as for Adreno */
};

#define KERNEL "kernel"
#define OPEN_SIZE "open size"
#define FORMAT "format"
#define TRAP "trap"
#define VARIANT(drafter, settings)                                                                 \
    {                                                                                              \
        "variant", settings, drafter, settings, ANY_TILE, 0                                        \
    }

const tn_case tn_cases[] = {
    {KERNEL, "convolution", tn_draft_convolution, NULL, 0, 0},
    {KERNEL, "other windows", tn_draft_windows, NULL, 0, 0},
    {KERNEL, "squeeze and excite", tn_draft_gate, NULL, 0, 0},
    {KERNEL, "matrix products", tn_draft_matrix_products, NULL, 0, 0},
    {KERNEL, "sums split over draws", tn_draft_long_sums, NULL, SPLIT, 0},
    {KERNEL, "reductions", tn_draft_reductions, NULL, 0, 0},
    {KERNEL, "normalizations", tn_draft_normalizations, NULL, 0, 0},
    {KERNEL, "sampling", tn_draft_sampling, NULL, 0, 0},
    {KERNEL, "views", tn_draft_views, NULL, 0, 0},
    {KERNEL, "selection", tn_draft_selection, NULL, 0, 0},
    {KERNEL, "pointwise operators, 1 of 4", tn_draft_pointwise, NULL, 0, 0},
    {KERNEL, "pointwise operators, 2 of 4", tn_draft_pointwise, NULL, 0, 1},
    {KERNEL, "pointwise operators, 3 of 4", tn_draft_pointwise, NULL, 0, 2},
    {KERNEL, "pointwise operators, 4 of 4", tn_draft_pointwise, NULL, 0, 3},

    VARIANT(tn_draft_convolution, "tile=1x1"),
    VARIANT(tn_draft_convolution, "tile=2x1 order=rows"),
    VARIANT(tn_draft_convolution, "tile=2x2"),
    VARIANT(tn_draft_convolution, "tile=4x1 fetch=sampled"),
    VARIANT(tn_draft_convolution, "tile=7x1"),
    VARIANT(tn_draft_convolution, "tile=8x2"),
    VARIANT(tn_draft_convolution, "tile=7x2 share=quads"),
    VARIANT(tn_draft_convolution, "algorithm=winograd"),
    VARIANT(tn_draft_convolution, "weights=literal"),
    VARIANT(tn_draft_long_sums, "weights=block sum=blended"),
    {"variant", "for the other kind of device", tn_draft_windows, NULL, OTHER_KIND, 0},
    {"variant", "fences", tn_draft_windows, "tile=4x1", FENCES, 0},

    {OPEN_SIZE, "convolution", tn_draft_convolution, NULL, OPEN, 0},
    {OPEN_SIZE, "normalizations", tn_draft_normalizations, NULL, OPEN, 0},
    {OPEN_SIZE, "sampling", tn_draft_sampling, NULL, OPEN, 0},

    {FORMAT, "half floats", tn_draft_convolution, NULL, FP16, 0},
    {FORMAT, "half arithmetic", tn_draft_convolution, NULL, HALF_ARITHMETIC, 0},
    {FORMAT, "packed bytes", tn_draft_quantized, "tile=2x4", PACKED, 0},
    {FORMAT, "packed half floats", tn_draft_bottleneck, "tile=2x2", PACKED | FP16, 0},
    {FORMAT, "sums without blending", tn_draft_long_sums, NULL, SPLIT | NO_FLOAT_BLEND, 0},
    {FORMAT, "sums in integer textures", tn_draft_long_sums, NULL, SPLIT | HALF_FLOATS_ONLY, 0},

    {TRAP, "NaN on the side not chosen", tn_draft_poisoned_choice, NULL, 0, 0},
    {TRAP, "extremes with infinities", tn_draft_extremes, NULL, 0, 0},
    {TRAP, "NaN in unused lanes", tn_draft_poisoned_lanes, NULL, 0, 0},
    {TRAP, "large arguments", tn_draft_large_arguments, NULL, 0, 0},
    {TRAP, "large integers and indices", tn_draft_large_integers, NULL, 0, 0},
    {TRAP, "the longest loop", tn_draft_longest_loop, NULL, 0, 0},
    {TRAP, "the longest macros", tn_draft_widest_window, "tile=8x1", ANY_TILE, 0},
    {TRAP, "draws cut into parts", tn_draft_convolution, NULL, SMALL_PARTS, 0},
};

const int tn_case_count = TN_COUNT_OF(tn_cases);

tn_case tn_race_case(const char *settings, int side)
{
    return (tn_case){
        .drafter = tn_draft_race, .settings = settings, .options = ANY_TILE, .parameter = side};
}

static tn_compile_desc describe(tn_target target, unsigned options)
{
    target.software ^= (options & OTHER_KIND) != 0;
    target.packed_weights = target.packed_results = options & PACKED;
    target.software |= target.packed_weights;
    target.half_floats_only |= (options & HALF_FLOATS_ONLY) != 0;
    target.float_blend &= !(options & (NO_FLOAT_BLEND | HALF_FLOATS_ONLY));
    /* Or tensors so small would get none of the tiles that a real model gets. */
    target.fill_fragments = 1;
    if (options & ANY_TILE) {
        target.fragment_bits = 1024;
        target.registers = 1024;
        target.fine_derivatives = true; /* where that is not so, the shaders have to notice */
    }
    if (options & FENCES) {
        target.software = false;
        target.fetches_early = target.has_spare_registers = true;
        target.fragment_bits = 512;
        target.registers = tn_gpu_target(TN_GPU_ADRENO).registers;
    }
    if (options & SMALL_PARTS)
        target.draw_budget = 1;
    if (options & HALF_ARITHMETIC) {
        target.software = false;
        target.registers = tn_max(target.registers, 64);
        return (tn_compile_desc){.target = target, .precision = TN_PRECISION_FP16_ARITHMETIC};
    }
    const bool half = options & FP16 || target.half_floats_only;
    return (tn_compile_desc){.target = target,
                             .blend = options & SPLIT ? TN_BLEND_ON : TN_BLEND_AUTO,
                             .precision = half ? TN_PRECISION_FP16 : TN_PRECISION_FP32};
}

tn_status tn_case_set_up(const tn_case *chosen, const tn_target *target, tn_case_setup *setup,
                         tn_error *error)
{
    *setup = (tn_case_setup){
        .drafter = chosen->drafter,
        .draft = {.parameter = chosen->parameter, .open = chosen->options & OPEN},
        .desc = describe(*target, chosen->options),
    };
    setup->draft.half = setup->desc.target.half_floats_only;
    setup->desc.inputs = setup->draft.inputs;
    if (!chosen->settings)
        return TN_OK;
    char text[256];
    const int size = snprintf(text, sizeof text, "texelnet-tuning 1\nrenderer any\nlayer * %s",
                              chosen->settings);
    tn_tuning *tuning;
    const tn_status status = tn_tuning_load(text, size, &tuning, error);
    setup->desc.tuning = tuning;
    return status;
}

void tn_case_release(tn_case_setup *setup)
{
    tn_tuning_destroy((tn_tuning *)setup->desc.tuning);
}

tn_graph *tn_case_graph(tn_job *job, tn_case_setup *setup)
{
    return tn_draft_graph(job, setup->drafter, &setup->draft);
}
