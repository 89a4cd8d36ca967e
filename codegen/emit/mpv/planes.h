/* Sees a graph's tensors as planes: pictures of one channel and of the video's size.
 *
 * A tensor of twice that size is four planes for each channel, so a pixel shuffle moves nothing. To
 * learn what a chain of views does, every element is given a tag, which names a plane and a pixel,
 * and the CPU evaluator moves the tags as it would move values. Constants pass through as they are.
 */
#ifndef TN_EMIT_MPV_PLANES_H
#define TN_EMIT_MPV_PLANES_H

#include "ir/graph.h"

#define TN_NO_PLANE (-1)

/* Plane p is lane p % 4 of texture p / 4. Texture 0 is the video. */
typedef struct tn_planes {
    tn_job *job;
    const tn_graph *graph;
    int width, height;
    int texture_count;
} tn_planes;

typedef struct tn_plane_source {
    int plane;
    double number; /* of every pixel, if there is no plane */
} tn_plane_source;

/* The tags of a tensor that is being stored, which number its planes from 0. */
typedef struct tn_tagging {
    tn_shape shape;
    int plane_count;
    double *tags;
} tn_tagging;

_Noreturn void tn_refuse_for_mpv(tn_job *job, const char *reason);

/* How many times the video's size a tensor of one picture is. Anything else is refused. */
int tn_picture_scale(const tn_planes *planes, const tn_shape *shape, bool channels_last);

/* Channel c at (x, y) within a pixel of the video is plane (y * scale + x) * channels + c. */
tn_tagging tn_tag_picture(const tn_planes *planes, const tn_shape *shape, bool channels_last);

/* For a tensor of any shape, whose elements each lie at the pixel that `guide` has there. */
tn_tagging tn_tag_like(const tn_planes *planes, const tn_shape *shape, const tn_shape *guide_shape,
                       const double *guide);

/* Gives the tagging's planes textures of their own, and makes its tags name those. */
const double *tn_store_planes(tn_planes *planes, tn_tagging *tagging);

bool tn_has_tags(const tn_shape *shape, const double *elements);

/* What each plane of `tagging` finds in an operand, which broadcasts to its shape. It is refused
 * unless that is one number, or the same pixel of one plane. */
const tn_plane_source *tn_match_planes(const tn_planes *planes, const tn_tagging *tagging,
                                       const tn_shape *operand_shape, const double *operand);

#endif
