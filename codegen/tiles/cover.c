#include "tiles/cover.h"

#include "import/model.h"

typedef struct request {
    const tn_model *model;
    tn_shape tile;
    int axis, size, alignment;
    tn_arena *arena;
    tn_cover *cover;
} request;

static tn_graph *import_at(tn_job *job, const request *r, int size)
{
    tn_tensor example = {.shape = r->tile};
    example.shape.dims[r->axis] = size;
    return tn_model_import(job, r->model, (const tn_tensor *[]){&example});
}

/* The furthest tile, from `origin` back to `least`, whose output goes on from `covered`. */
static tn_tile_span next_span(tn_job *job, const request *r, const tn_graph_pair *pair, int origin,
                              int least, int covered)
{
    for (; origin >= least; origin -= r->alignment) {
        const tn_agreement a = tn_find_agreement(pair, origin);
        if (a.first + a.offset <= covered && covered < a.end + a.offset)
            return (tn_tile_span){origin, {a.offset, covered - a.offset, a.end}};
    }
    tn_fail(job, TN_ERROR_UNSUPPORTED,
            "tiles of %d along axis %d do not give the same result as the whole",
            r->tile.dims[r->axis], r->axis);
}

static void cover_axis(tn_job *job, void *context)
{
    const request *r = context;
    const int length = r->tile.dims[r->axis], last_origin = r->size - length;
    tn_graph *part = import_at(job, r, length);
    const tn_graph_pair pair = tn_pair_graphs(part, import_at(job, r, r->size));
    tn_cover cover = {.output_axis = pair.output->axis,
                      .output_size = pair.output->whole->shape.dims[pair.output->axis]};
    const int longest_step = length / r->alignment * r->alignment;
    for (int covered = 0, least = 0, most = 0; covered < cover.output_size;) {
        const tn_tile_span span = next_span(job, r, &pair, most, least, covered);
        *TN_APPEND(job, cover.spans, cover.count) = span;
        covered = span.kept.end + span.kept.offset;
        least = span.origin + 1;
        most = tn_min(span.origin + longest_step, last_origin);
    }
    cover.spans = tn_copy_in(job, r->arena, cover.spans, cover.count, sizeof *cover.spans);
    *r->cover = cover;
}

tn_status tn_cover_axis(const tn_model *model, const tn_shape *tile, int axis, int size,
                        int alignment, tn_arena *arena, tn_cover *cover, tn_error *error)
{
    tn_arena scratch = {0};
    const tn_status status = tn_job_run(
        &scratch, cover_axis, &(request){model, *tile, axis, size, alignment, arena, cover}, error);
    tn_arena_free(&scratch);
    return status;
}
