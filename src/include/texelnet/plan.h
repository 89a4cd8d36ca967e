/* A plan is a compiled network: shaders, weights and a list of draws. It holds no GL object and
 * never changes, so any number of threads and contexts may share one. */
#ifndef TEXELNET_PLAN_H
#define TEXELNET_PLAN_H

#include "texelnet/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tn_plan tn_plan;

/* The device that a plan is compiled for. A zero field means what OpenGL ES 3.0 guarantees, or what
 * is safe on any GPU. texelnet/gpu.h has a row for each family. */
typedef struct tn_target {
    int texture_size;   /* 2048 */
    int draw_buffers;   /* 4 */
    int fragment_bits;  /* the most that one fragment should write; 256 */
    int fill_fragments; /* how many fragments keep the whole device busy; 8192 */
    int loop_budget;    /* the most iterations of all the loops of one fragment; 8192 */
    bool float_blend;   /* it can blend into 32-bit float targets */
    bool software;      /* it is a CPU: sampling beats texelFetch, and a branch skips no work */
    /* It cannot render to 32-bit floats. What needs 32 bits is then kept in integer textures, which
     * cannot be drawn as pictures, so compile for it with TN_PRECISION_FP16. */
    bool half_floats_only;
    /* Derivatives are taken in each row and column of a 2x2 square, so fragments can share a sum.
     * Where that is not so after all, the shaders notice: they are slower, and still right. */
    bool fine_derivatives;
    /* The most work that the device is given at once, since a watchdog resets a GPU that takes too
     * long. Work is counted in multiply-adds, and a fetch is 16 of them. 2^29, but no limit for a
     * `software` device. */
    uint64_t draw_budget;
    /* These two are not used for a `software` device. */
    int registers;     /* of 32 bits, that a fragment can have without spilling; 56 */
    int fetch_balance; /* how many multiply-adds it does in the time of one fetch; 8 */
    /* A `software` device that unpacks values faster than it fetches and stores them. What is
     * quantized then lies 16 to a texel, and half floats 8. */
    bool packed_weights, packed_results;
    /* Its compiler issues every fetch between two branches before it uses any, even if it then has
     * to spill. Shaders get branches to hold it back. */
    bool fetches_early;
    /* A shader that needs a few more than `registers` loses occupancy, but does not spill. */
    bool has_spare_registers;
    bool reserved_flags[4];
    uint64_t reserved[5];
} tn_target;

typedef struct tn_plan_info {
    int input_count, output_count, pass_count, node_count, program_count, draw_count;
    uint64_t macs;
    uint64_t texture_bytes; /* without the weights */
    uint64_t weight_bytes;
    int largest_width, largest_height, largest_layers; /* of the texture with most bytes */
    uint64_t work;                                     /* of a run, counted as for draw_budget */
    int state_count;
} tn_plan_info;

/* An input or output of the network. */
typedef struct tn_port_info {
    const char *name;
    tn_type type;
    tn_shape shape;
    /* The input decides a shape or is a weight, so its value was fixed at compile time. */
    bool fixed;
    /* The model's quantization, real = (stored - zero_point) * scale; scale is 0 without one. */
    float scale;
    int zero_point;
} tn_port_info;

/* A value that stays on the GPU from one run to the next: what a run leaves in the output, the next
 * finds in the input. Both are -1 for a variable inside the model. */
typedef struct tn_state_info {
    int input, output;
} tn_state_info;

typedef struct tn_pass_info {
    const char *name;
    /* "conv", "depthwise", "matmul", "pool", "reduce", "normalize", "sample", "pointwise",
     * "top", "suppress", "remap", or "io" if it only converts between the caller's layout and the
     * textures'. */
    const char *kernel;
    bool added; /* by the compiler: it computes no node of the model */
    int node_count;
    const int *nodes; /* indices for tn_plan_node */
    int activation_count;
    const char *const *activations; /* ONNX operator names, in order */
    int draw_count;
    int program; /* of its last draw */
    bool blend;
    const char *blend_reason; /* why it does or does not; "" for a kernel that sums no products */
    uint64_t macs;
    uint64_t bytes_read; /* each tensor once, weights included */
    uint64_t bytes_written;
    tn_shape shape; /* of its result, in the compiler's order of axes */
} tn_pass_info;

typedef enum tn_node_status {
    TN_NODE_FOLDED,   /* computed at compile time, merged into weights, or not needed */
    TN_NODE_VIEW,     /* only changes where a later pass reads */
    TN_NODE_FUSED,    /* runs at the end of another node's pass */
    TN_NODE_EXECUTED, /* has a pass of its own */
} tn_node_status;

/* A node of the model file. */
typedef struct tn_node_info {
    const char *name;
    const char *op;
    tn_node_status status;
    int pass; /* -1 unless it is executed or fused */
} tn_node_info;

TN_API void tn_plan_destroy(tn_plan *plan);
TN_API const tn_plan_info *tn_plan_get_info(const tn_plan *plan);

/* Each gives NULL for an index out of range. */
TN_API const tn_port_info *tn_plan_input(const tn_plan *plan, int index);
TN_API const tn_port_info *tn_plan_output(const tn_plan *plan, int index);
TN_API const tn_state_info *tn_plan_state(const tn_plan *plan, int index);
TN_API const tn_pass_info *tn_plan_pass(const tn_plan *plan, int index);
TN_API const tn_node_info *tn_plan_node(const tn_plan *plan, int index);
TN_API const char *tn_plan_shader(const tn_plan *plan, int program); /* GLSL ES 3.00 source */

/* Whether an input is that of a state, so that it need not be written. */
TN_API bool tn_plan_carries_into(const tn_plan *plan, int input);

/* A bit for each axis of an output whose size depends on the data, such as the number of boxes that
 * a detector finds. The port's shape then has the most that it can be, and tn_network_output_shape
 * gives the true one. */
TN_API unsigned tn_plan_counted_axes(const tn_plan *plan, int output);

/* Whether the plan was compiled with open axes, which its ports show as -1. Such a plan must be
 * resized before it can run. Until then its counts of products, work and bytes leave out whatever
 * depends on the size. */
TN_API bool tn_plan_is_open(const tn_plan *plan);

/* Makes a plan of one size from an open one, without compiling. `shapes` has one for each input. A
 * size that the model does not take is TN_ERROR_INVALID, and the message says what it needs. The
 * new plan shares the shaders and weights of `plan`, which must outlive it. */
TN_API tn_status tn_plan_resize(const tn_plan *plan, const tn_shape *shapes, tn_plan **resized,
                                tn_error *error);

/* Gives the size of the plan's saved form, and writes that to `data` if it fits `capacity`. The
 * bytes are the same on every machine, and later releases load them. */
TN_API size_t tn_plan_save(const tn_plan *plan, void *data, size_t capacity);

/* Checks every count, index and size, and copies what it needs. The shaders go to the driver as
 * they are, so trust a plan as far as you would trust GLSL from the same source. */
TN_API tn_status tn_plan_load(const void *data, size_t size, tn_plan **plan, tn_error *error);

#ifdef __cplusplus
}
#endif

#endif
