#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "texelnet/plan.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "finding: %s\n", otherwise);
    abort();
}

/* A refusal must have a message, and must not blame the machine. */
static inline bool accepted(tn_status status, const tn_error *error)
{
    if (status == TN_OK)
        return true;
    require(error->status == status && error->message[0], "a refusal without a message");
    require(status <= TN_ERROR_UNSUPPORTED, error->message);
    return false;
}

static inline void require_loadable(const tn_plan *plan)
{
    const size_t size = tn_plan_save(plan, NULL, 0);
    void *saved = malloc(size);
    tn_plan_save(plan, saved, size);
    tn_plan *loaded;
    tn_error error;
    require(tn_plan_load(saved, size, &loaded, &error) == TN_OK, error.message);
    tn_plan_destroy(loaded);
    free(saved);
}

/* A CPU, or the least GPU. */
static inline tn_target choose_target(size_t choice)
{
    const tn_target software = {.texture_size = 16384,
                                .draw_buffers = 8,
                                .fragment_bits = 1024,
                                .float_blend = true,
                                .software = true,
                                .fine_derivatives = true};
    return choice % 2 ? software : (tn_target){.half_floats_only = choice % 8 == 0};
}

#endif
