/* ONNX and TFLite files, through to a plan that must pass the loader's checks. */
#include "fuzz.h"
#include "texelnet/compiler.h"

/* The size of the file chooses the options, so that every byte stays a byte of the model. */
static tn_compile_desc choose_options(size_t size)
{
    return (tn_compile_desc){.target = choose_target(size),
                             .blend = (tn_blend)(size % 3),
                             .precision = size % 5 ? TN_PRECISION_FP32 : TN_PRECISION_FP16,
                             .no_fuse = size % 7 == 0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tn_model *model;
    tn_error error = {0};
    if (!accepted(tn_model_load(&(tn_model_desc){.data = data, .size = size}, &model, &error),
                  &error))
        return 0;
    const tn_compile_desc desc = choose_options(size);
    tn_plan *plan;
    const tn_status status = tn_compile(model, &desc, &plan, &error);
    tn_model_destroy(model);
    if (accepted(status, &error))
        require_loadable(plan);
    tn_plan_destroy(plan);
    return 0;
}
