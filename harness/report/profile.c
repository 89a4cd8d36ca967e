#include "report/profile.h"

#include "files/support.h"
#include "report/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static step transfer_step(const char *name, const tn_plan *plan,
                          const tn_port_info *(*port_at)(const tn_plan *, int))
{
    uint64_t size = 0;
    const tn_port_info *port;
    for (int i = 0; (port = port_at(plan, i)); i++)
        size += port->fixed ? 0 : tn_shape_count(&port->shape) * tn_type_size(port->type);
    return (step){.name = name,
                  .operators = string_format("(%s)", name),
                  .type = string_format("(%s)", name),
                  .result_bytes = size,
                  .moved_bytes = size};
}

static step pass_step(const tn_plan *plan, int index)
{
    const tn_pass_info *pass = tn_plan_pass(plan, index);
    const tn_node_info *node = tn_plan_node(plan, pass_main_node(plan, index));
    /* ONNX has one operator for both kinds of convolution, which behave nothing alike. */
    const bool depthwise =
        node && strcmp(pass->kernel, "depthwise") == 0 && strstr(node->op, "Conv");
    return (step){.name = pass->name,
                  .operators = pass_operators(plan, index),
                  .type = node ? string_format("%s%s", node->op, depthwise ? " (depthwise)" : "")
                               : pass_operators(plan, index),
                  .pass = pass,
                  .result_bytes = pass->bytes_written,
                  .moved_bytes = pass->bytes_read + pass->bytes_written};
}

profile profile_create(const char *label, const char *model, const tn_plan *plan)
{
    const int passes = tn_plan_get_info(plan)->pass_count;
    profile created = {.label = label, .model = model, .plan = plan, .step_count = passes + 2};
    created.steps = allocate(created.step_count, sizeof *created.steps);
    *profile_upload(&created) = transfer_step("upload", plan, tn_plan_input);
    for (int i = 0; i < passes; i++)
        *profile_pass(&created, i) = pass_step(plan, i);
    *profile_readback(&created) = transfer_step("read-back", plan, tn_plan_output);
    return created;
}

void profile_destroy(profile *measured)
{
    for (int i = 0; i < measured->step_count; i++) {
        free(measured->steps[i].operators);
        free(measured->steps[i].type);
        free(measured->steps[i].ms.values);
        free(measured->steps[i].cpu_ms.values);
    }
    free(measured->steps);
    free(measured->warmup.values);
    free(measured->steady.values);
    free(measured->timed.values);
    free(measured->passes_start.values);
    free(measured->spans);
}

step *profile_upload(const profile *measured)
{
    return &measured->steps[0];
}

step *profile_pass(const profile *measured, int pass)
{
    return &measured->steps[1 + pass];
}

step *profile_readback(const profile *measured)
{
    return &measured->steps[measured->step_count - 1];
}

void profile_add_span(profile *measured, const char *name, double start, double duration)
{
    const int count = measured->span_count++;
    if ((count & (count - 1)) == 0) /* it is full at each power of two */
        measured->spans = reallocate(measured->spans, count ? 2 * count : 1, sizeof(span));
    measured->spans[count] = (span){name, start, duration};
}

double profile_passes_ms(const profile *measured)
{
    const int passes = tn_plan_get_info(measured->plan)->pass_count;
    double sum = 0;
    for (int i = 0; i < passes; i++)
        sum += fmax(series_average(&profile_pass(measured, i)->ms), 0);
    return sum > 0 || passes == 0 ? sum : NAN;
}
