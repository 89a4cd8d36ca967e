/* docs/gpus.md says where each figure comes from. */
#include "plan/gpu.h"

#include <string.h>

#define GPU(size, buffers, bits, fill, register_count, balance, ...)                               \
    {                                                                                              \
        .texture_size = (size), .draw_buffers = (buffers), .fragment_bits = (bits),                \
        .fill_fragments = (fill), .registers = (register_count), .fetch_balance = (balance),       \
        __VA_ARGS__                                                                                \
    }
#define CPU(size, is_llvmpipe)                                                                     \
    {                                                                                              \
        .texture_size = (size), .draw_buffers = 8, .fragment_bits = 1024, .fill_fragments = 256,   \
        .float_blend = true, .software = true, .fine_derivatives = (is_llvmpipe),                  \
        .packed_weights = (is_llvmpipe), .packed_results = (is_llvmpipe)                           \
    }

static const struct {
    const char *name;
    tn_target target;
} FAMILIES[] = {
    [TN_GPU_UNKNOWN] = {"unknown", {0}},
    [TN_GPU_AMD] = {"amd", GPU(8192, 8, 1024, 8192, 96, 16, .has_spare_registers = true)},
    [TN_GPU_NVIDIA] = {"nvidia", GPU(8192, 8, 1024, 8192, 96, 32, .has_spare_registers = true)},
    [TN_GPU_INTEL] = {"intel", GPU(8192, 8, 1024, 4096, 64, 16, .has_spare_registers = true)},
    [TN_GPU_ADRENO] = {"adreno", GPU(4096, 8, 1024, 2048, 72, 16, .has_spare_registers = true,
                                     .fetches_early = true)},
    [TN_GPU_MALI] = {"mali", GPU(4096, 4, 512, 2048, 64, 8, .has_spare_registers = false)},
    [TN_GPU_APPLE] = {"apple", GPU(8192, 8, 512, 4096, 64, 16, .has_spare_registers = true)},
    [TN_GPU_VIDEOCORE] = {"videocore", GPU(4096, 4, 512, 512, 56, 8, .fetches_early = true)},
    [TN_GPU_LLVMPIPE] = {"llvmpipe", CPU(16384, true)},
    [TN_GPU_SWIFTSHADER] = {"swiftshader", CPU(8192, false)},
};

/* ANGLE and zink keep the driver's name inside their own. Those of CPUs come first, and Apple last,
 * since they may name another maker too. */
const tn_renderer_name tn_renderer_names[] = {
    {"llvmpipe", TN_GPU_LLVMPIPE},
    {"softpipe", TN_GPU_SWIFTSHADER},
    {"SwiftShader", TN_GPU_SWIFTSHADER},
    {"Software", TN_GPU_SWIFTSHADER},
    {"Basic Render", TN_GPU_SWIFTSHADER},
    {"AMD", TN_GPU_AMD},
    {"Radeon", TN_GPU_AMD},
    {"NVIDIA", TN_GPU_NVIDIA},
    {"GeForce", TN_GPU_NVIDIA},
    {"Quadro", TN_GPU_NVIDIA},
    {"Tesla", TN_GPU_NVIDIA},
    {"NVK", TN_GPU_NVIDIA},
    {"NV1", TN_GPU_NVIDIA},
    {"Intel", TN_GPU_INTEL},
    {"Adreno", TN_GPU_ADRENO},
    {"FD6", TN_GPU_ADRENO},
    {"FD7", TN_GPU_ADRENO},
    {"Mali", TN_GPU_MALI},
    {"Immortalis", TN_GPU_MALI},
    {"V3D", TN_GPU_VIDEOCORE},
    {"Apple", TN_GPU_APPLE},
    {0},
};

tn_gpu tn_gpu_of_renderer(const char *renderer)
{
    for (const tn_renderer_name *name = tn_renderer_names; renderer && name->part; name++)
        if (strstr(renderer, name->part))
            return name->gpu;
    return TN_GPU_UNKNOWN;
}

const char *tn_gpu_name(tn_gpu gpu)
{
    return (size_t)gpu < sizeof FAMILIES / sizeof *FAMILIES ? FAMILIES[gpu].name : NULL;
}

tn_target tn_gpu_target(tn_gpu gpu)
{
    return FAMILIES[tn_gpu_name(gpu) ? gpu : TN_GPU_UNKNOWN].target;
}

tn_target tn_target_with_limits(tn_target row, const tn_target *device)
{
    row.texture_size = device->texture_size;
    row.draw_buffers = device->draw_buffers;
    row.float_blend = device->float_blend;
    row.half_floats_only = device->half_floats_only;
    return row;
}
