#include "emit/mpv/planes.h"

#include "ir/cursor.h"

#include <math.h>

/* Scaled past every float, so that no constant is taken for a tag. */
#define TAG_UNIT 0x1p200

static const char NOT_CONVOLUTIONAL[] = "it does not treat every pixel alike, or it moves pixels";

_Noreturn void tn_refuse_for_mpv(tn_job *job, const char *reason)
{
    tn_fail(job, TN_ERROR_UNSUPPORTED, "cannot be part of an mpv shader: %s", reason);
}

static int64_t area(const tn_planes *planes)
{
    return (int64_t)planes->width * planes->height;
}

static double make_tag(const tn_planes *planes, int plane, int64_t pixel)
{
    return (double)(1 + plane * area(planes) + pixel) * TAG_UNIT;
}

static bool is_tag(double element)
{
    return element >= TAG_UNIT && element < 0x1p53 * TAG_UNIT;
}

static int plane_of(const tn_planes *planes, double tag)
{
    return (int)(((int64_t)(tag / TAG_UNIT) - 1) / area(planes));
}

static int64_t pixel_of(const tn_planes *planes, double tag)
{
    return ((int64_t)(tag / TAG_UNIT) - 1) % area(planes);
}

int tn_picture_scale(const tn_planes *planes, const tn_shape *shape, bool channels_last)
{
    const int *size = &shape->dims[channels_last ? 1 : 2];
    const int scale = size[0] / planes->height;
    if (shape->rank != 4 || shape->dims[0] != 1 || !tn_shape_count(shape) ||
        size[0] != scale * planes->height || size[1] != (int64_t)scale * planes->width)
        tn_refuse_for_mpv(planes->job,
                          "it is not one picture of the input's size, or of a whole multiple");
    return scale;
}

tn_tagging tn_tag_picture(const tn_planes *planes, const tn_shape *shape, bool channels_last)
{
    const int scale = tn_picture_scale(planes, shape, channels_last);
    const int channels = shape->dims[channels_last ? 3 : 1], width = planes->width * scale;
    const int count = (int)tn_shape_count(shape), pixels = count / channels;
    const tn_tagging tagging = {*shape, channels * scale * scale,
                                TN_NEW(planes->job, double, count)};
    for (int i = 0; i < count; i++) {
        const int channel = channels_last ? i % channels : i / pixels;
        const int pixel = channels_last ? i / channels : i % pixels;
        const int x = pixel % width, y = pixel / width;
        tagging.tags[i] = make_tag(planes, (y % scale * scale + x % scale) * channels + channel,
                                   (int64_t)(y / scale) * planes->width + x / scale);
    }
    return tagging;
}

tn_tagging tn_tag_like(const tn_planes *planes, const tn_shape *shape, const tn_shape *guide_shape,
                       const double *guide)
{
    const int count = (int)tn_shape_count(shape);
    const tn_tagging tagging = {*shape, (int)(count / area(planes)),
                                TN_NEW(planes->job, double, count)};
    int *planes_so_far = TN_NEW(planes->job, int, area(planes));
    tn_cursor cursor = tn_cursor_broadcast(shape, guide_shape);
    int at[TN_MAX_RANK] = {0};
    for (int i = 0; i < count; i++, tn_cursors_advance(shape, at, &cursor, 1)) {
        if (!is_tag(guide[cursor.offset]))
            tn_refuse_for_mpv(planes->job, NOT_CONVOLUTIONAL);
        const int64_t pixel = pixel_of(planes, guide[cursor.offset]);
        if (planes_so_far[pixel] == tagging.plane_count)
            tn_refuse_for_mpv(planes->job, NOT_CONVOLUTIONAL);
        tagging.tags[i] = make_tag(planes, planes_so_far[pixel]++, pixel);
    }
    return tagging;
}

const double *tn_store_planes(tn_planes *planes, tn_tagging *tagging)
{
    const double shift = (double)(planes->texture_count * 4 * area(planes)) * TAG_UNIT;
    for (size_t i = 0, count = tn_shape_count(&tagging->shape); i < count; i++)
        tagging->tags[i] += shift;
    planes->texture_count += tn_divide_up(tagging->plane_count, 4);
    return tagging->tags;
}

bool tn_has_tags(const tn_shape *shape, const double *elements)
{
    for (size_t i = 0, count = tn_shape_count(shape); i < count; i++)
        if (is_tag(elements[i]))
            return true;
    return false;
}

const tn_plane_source *tn_match_planes(const tn_planes *planes, const tn_tagging *tagging,
                                       const tn_shape *operand_shape, const double *operand)
{
    const tn_shape raised = tn_shape_raised(operand_shape, tagging->shape.rank);
    for (int axis = 0; axis < raised.rank; axis++)
        if (raised.dims[axis] != 1 && raised.dims[axis] != tagging->shape.dims[axis])
            tn_refuse_for_mpv(planes->job, NOT_CONVOLUTIONAL);
    tn_plane_source *sources = TN_NEW(planes->job, tn_plane_source, tagging->plane_count);
    bool *seen = TN_NEW(planes->job, bool, tagging->plane_count);
    tn_cursor cursor = tn_cursor_broadcast(&tagging->shape, operand_shape);
    int at[TN_MAX_RANK] = {0};
    for (size_t i = 0, count = tn_shape_count(&tagging->shape); i < count; i++) {
        const double element = operand[cursor.offset], tag = tagging->tags[i];
        const int plane = plane_of(planes, tag);
        const tn_plane_source found = is_tag(element)
                                          ? (tn_plane_source){plane_of(planes, element), 0}
                                          : (tn_plane_source){TN_NO_PLANE, element};
        const tn_plane_source known = seen[plane] ? sources[plane] : found;
        if (known.plane != found.plane || known.number != found.number ||
            found.plane >= planes->texture_count * 4 ||
            (is_tag(element) && pixel_of(planes, element) != pixel_of(planes, tag)))
            tn_refuse_for_mpv(planes->job, NOT_CONVOLUTIONAL);
        sources[plane] = found;
        seen[plane] = true;
        tn_cursors_advance(&tagging->shape, at, &cursor, 1);
    }
    return sources;
}
