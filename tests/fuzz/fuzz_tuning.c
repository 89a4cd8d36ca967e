/* Tuning files, through to the plan of the model that the seeds were tuned for. */
#include "fuzz.h"
#include "texelnet/tuning.h"

static const char DEMO[] = "harness/demo/upscale2x.onnx"; /* from the repository's root */

static const tn_model *demo(void)
{
    static tn_model *model;
    tn_error error;
    if (!model)
        require(!tn_model_load(&(tn_model_desc){.path = DEMO}, &model, &error), error.message);
    return model;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tn_tuning *tuning;
    tn_error error = {0};
    if (!accepted(tn_tuning_load(data, size, &tuning, &error), &error))
        return 0;
    const tn_tensor example = {.shape = {4, {1, 1, 8, 8}}};
    const tn_compile_desc desc = {
        .target = choose_target(size), .inputs = (const tn_tensor *[]){&example}, .tuning = tuning};
    tn_plan *plan;
    require(tn_compile(demo(), &desc, &plan, &error) == TN_OK, error.message);
    require_loadable(plan);
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
    return 0;
}
