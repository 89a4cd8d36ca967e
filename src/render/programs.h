/* A device's linked programs, found by their source. One that no network uses is kept for a while,
 * so that the same model at a new size links nothing. */
#ifndef TN_RENDER_PROGRAMS_H
#define TN_RENDER_PROGRAMS_H

#include "plan/plan.h"
#include "render/gl.h"

typedef struct tn_shared_program {
    struct tn_shared_program *next; /* the list runs from the most recently acquired */
    GLuint name, shader;            /* no shader if it came as a binary */
    int users;
    bool to_store; /* its binary goes to the host once it has linked */
    uint32_t hash;
    char source[];
} tn_shared_program;

/* A plan's program on a device. */
typedef struct tn_bound_program {
    tn_shared_program *shared;
    GLint *locations; /* of its samplers, then of its uniforms */
} tn_bound_program;

/* Starts to link `source` unless the device has it, and then counts it in `counts`. No compilation
 * is awaited, so the driver may work on several at once. NULL without memory. */
tn_shared_program *tn_program_acquire(tn_device *device, const char *source,
                                      tn_network_info *counts);
void tn_program_release(tn_device *device, tn_shared_program *program);

/* Deletes the programs that have no user, but for the `keep` most recent. */
void tn_programs_trim(tn_device *device, int keep);

/* True if tn_program_bind would have to wait, and the driver can tell. */
bool tn_program_is_linking(tn_device *device, const tn_shared_program *program);

/* Waits for the link and fills bound->locations. */
tn_status tn_program_bind(tn_device *device, const tn_program *program, tn_bound_program *bound,
                          tn_error *error);

/* Makes it current, with sampler i on unit i. */
void tn_program_use(tn_device *device, const tn_program *program, const tn_bound_program *bound,
                    const tn_uniform_value *values);

#endif
