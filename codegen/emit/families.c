#include "emit/families.h"

/* A tuning, or any figure of the target but its budget, says that the device is known. */
static bool is_device_unknown(const tn_compile_desc *desc)
{
    const tn_target *t = &desc->target;
    return !desc->tuning && !t->texture_size && !t->draw_buffers && !t->fragment_bits &&
           !t->fill_fragments && !t->loop_budget && !t->float_blend && !t->software &&
           !t->fine_derivatives && !t->registers && !t->fetch_balance && !t->packed_weights &&
           !t->packed_results && !t->fetches_early && !t->has_spare_registers;
}

bool tn_next_family(tn_emitter *emitter, tn_family_plan *family)
{
    tn_compile_desc desc = emitter->compile;
    desc.dump_ir = NULL;
    while (is_device_unknown(&emitter->compile) && tn_gpu_name(++family->gpu)) {
        desc.target = family->target = tn_gpu_target(family->gpu);
        desc.target.draw_budget = emitter->compile.target.draw_budget;
        desc.target.packed_weights = false; /* no loan packs, so they would be a second copy */
        tn_plan_destroy(emitter->family_plan);
        tn_error error;
        const tn_status status = tn_compile(emitter->model, &desc, &emitter->family_plan, &error);
        if (status == TN_ERROR_UNSUPPORTED)
            continue; /* the portable plan serves this family too */
        if (status != TN_OK)
            tn_fail(emitter->job, status, "%s", error.message);
        family->plan = emitter->family_plan;
        family->loans = tn_borrow_weights(emitter->job, emitter->family_plan, emitter->plan,
                                          &family->loan_count);
        return true;
    }
    return false;
}
