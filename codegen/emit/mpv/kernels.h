/* A kernel of the graph as mpv passes: one for every four planes of its result, or more if it reads
 * more textures than mpv binds. */
#ifndef TN_EMIT_MPV_KERNELS_H
#define TN_EMIT_MPV_KERNELS_H

#include "emit/mpv/hook.h"

/* `inputs` are the elements of the node's inputs, as tags or numbers. Gives the node's own. */
const double *tn_write_mpv_kernel(const tn_mpv_file *file, tn_planes *planes, const tn_node *node,
                                  const char *description, const double *const *inputs);

#endif
