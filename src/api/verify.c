#include "texelnet/verify.h"

#include "oracle.h"
#include "plan/error.h"
#include "plan/plan.h"

#include <stdlib.h>

struct tn_verification {
    tn_verification_info info;
    tn_plan *plan;
    tn_verdict_info verdicts[];
};

static tn_status judge_pass(tn_verification *verification, tn_network *network, tn_oracle *oracle,
                            int pass, tn_error *error)
{
    const size_t count = tn_shape_count(&tn_plan_pass(verification->plan, pass)->shape);
    float *elements = calloc(count + 1, sizeof *elements);
    if (!elements)
        return tn_out_of_memory(error);
    tn_verdict_info *verdict = &verification->verdicts[pass];
    tn_status status = tn_network_run_passes(network, pass, 1, error);
    if (status == TN_OK)
        status = tn_network_read_pass(network, pass, elements, count, error);
    if (status == TN_OK)
        status = tn_oracle_judge(oracle, pass, elements, verdict, error);
    free(elements);
    if (verdict->wrong && verification->info.first_difference < 0)
        verification->info.first_difference = pass;
    return status;
}

static tn_status judge_run(tn_verification *verification, tn_device *device, tn_oracle *oracle,
                           const tn_tensor *const *inputs, tn_error *error)
{
    const tn_plan *plan = verification->plan;
    tn_network *network = NULL;
    tn_status status = tn_network_create(device, &(tn_network_desc){.plan = plan}, &network, error);
    for (int i = 0; i < plan->info.input_count && status == TN_OK; i++)
        status = tn_network_write(network, i, inputs ? inputs[i] : NULL, error);
    for (int pass = 0; pass < plan->info.pass_count && status == TN_OK; pass++)
        status = judge_pass(verification, network, oracle, pass, error);
    tn_network_destroy(network);
    return status;
}

tn_status tn_verify(tn_device *device, const tn_model *model, const tn_compile_desc *desc,
                    tn_verification **verification, tn_error *error)
{
    *verification = NULL;
    if (!desc)
        return tn_error_set(error, TN_ERROR_USAGE, "verifying needs a tn_compile_desc with inputs");
    tn_oracle *oracle = NULL;
    tn_plan *plan = NULL;
    tn_status status = tn_oracle_create(model, desc, &oracle, &plan, error);
    if (status != TN_OK)
        return status;
    tn_verification *made =
        calloc(1, sizeof *made + plan->info.pass_count * sizeof *made->verdicts);
    if (made) {
        made->info = (tn_verification_info){.plan = plan, .first_difference = -1};
        made->plan = plan;
    }
    status = made ? judge_run(made, device, oracle, desc->inputs, error) : tn_out_of_memory(error);
    tn_oracle_destroy(oracle);
    if (status != TN_OK) {
        tn_plan_destroy(plan);
        free(made);
        return status;
    }
    *verification = made;
    return TN_OK;
}

void tn_verification_destroy(tn_verification *verification)
{
    if (verification)
        tn_plan_destroy(verification->plan);
    free(verification);
}

const tn_verification_info *tn_verification_get_info(const tn_verification *verification)
{
    return &verification->info;
}

const tn_verdict_info *tn_verification_pass(const tn_verification *verification, int pass)
{
    return tn_plan_pass(verification->plan, pass) ? &verification->verdicts[pass] : NULL;
}
