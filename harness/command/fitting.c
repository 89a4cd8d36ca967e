#include "command/fitting.h"

#include "report/text.h"

#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_MEMORY_MIB = 2048
};

static tn_status check_budget(const tn_plan *plan, int memory_mib, tn_error *error)
{
    const tn_plan_info *info = tn_plan_get_info(plan);
    const double needed = (double)(info->texture_bytes + info->weight_bytes) / (1 << 20);
    if (needed <= memory_mib)
        return TN_OK;
    return FAIL(error, TN_ERROR_UNSUPPORTED, "the model takes %.1f MiB, and the budget is %d MiB",
                needed, memory_mib);
}

static bool can_be_cut(const workload *work)
{
    bool open = false;
    for (int i = 0; i < work->input_count; i++) {
        const tn_shape *declared = &tn_model_input(work->model, i)->shape;
        open |= declared->rank < 0;
        for (int axis = 0; axis < declared->rank; axis++)
            open |= declared->dims[axis] < 0 && work->inputs[i].shape.dims[axis] > 1;
    }
    return open;
}

/* On failure, adds to `error`, which says why the whole does not fit. */
static tn_status compile_tiles(instance *loaded, const tn_compile_desc *desc, int memory_mib,
                               tn_error *error)
{
    tn_error cause;
    const tn_status status = tn_tiles_create(loaded->work->model, desc, (uint64_t)memory_mib << 20,
                                             &loaded->tiles, &cause);
    /* If one tile holds it all, size was not the trouble: the model cannot leave its size open. */
    if (status == TN_OK && desc->open_axes && tn_tiles_get_info(loaded->tiles)->count == 1) {
        tn_tiles_destroy(loaded->tiles);
        loaded->tiles = NULL;
        return error->status;
    }
    if (status == TN_OK) {
        tn_plan_destroy(loaded->plan);
        loaded->plan = NULL;
        return TN_OK;
    }
    const tn_error whole = *error;
    if (strcmp(whole.message, cause.message) != 0)
        error_set(error, whole.status, "%s; tiles cannot help: %s", whole.message, cause.message);
    return whole.status;
}

tn_status compile_to_fit(instance *loaded, const compile_options *options, const tn_device *device,
                         int memory_mib, tn_error *error)
{
    const int budget = memory_mib ? memory_mib : DEFAULT_MEMORY_MIB;
    tn_status status = compile_check(loaded->work, error);
    if (status != TN_OK)
        return status;
    tn_compile_desc desc;
    status = compile_desc_create(loaded->work, options, device, &desc, error);
    if (status == TN_OK)
        status = compile_for_inputs(loaded->work, &desc, &loaded->plan, &loaded->open_plan, error);
    if (status == TN_OK)
        status = check_budget(loaded->plan, budget, error);
    if (status == TN_ERROR_UNSUPPORTED && can_be_cut(loaded->work))
        status = compile_tiles(loaded, &desc, budget, error);
    compile_desc_free(&desc);
    return loaded->plan && !memory_mib ? TN_OK : status;
}

/* A terminal gets one line that counts up, and a log a line for each tenth. */
static void show_progress(int done, int count)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "texelnet: tile %d of %d%c", done, count, done == count ? '\n' : '\r');
    else if ((int64_t)done * 10 / count > (int64_t)(done - 1) * 10 / count)
        print_message("tile %d of %d", done, count);
}

tn_status infer_in_tiles(instance *loaded, tn_error *error)
{
    const tn_tiles_info *info = tn_tiles_get_info(loaded->tiles);
    print_message("the input is too large to take at once, so it goes in %d tiles of %s",
                  info->count, shape_text(&tn_plan_input(info->plan, 0)->shape).chars);
    tn_status status = TN_OK;
    for (int i = 0; i < info->count && status == TN_OK; i++) {
        status = tn_tiles_run_tensors(loaded->tiles, i, loaded->network, loaded->work->inputs,
                                      loaded->outputs, error);
        if (status == TN_OK)
            show_progress(i + 1, info->count);
    }
    return status;
}
