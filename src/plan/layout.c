#include "plan/layout.h"

int tn_layout_layers(const tn_layout *layout)
{
    return TN_TILE_LAYERS(layout);
}

int tn_layout_tile_span(const tn_layout *layout, int axis)
{
    return TN_TILE_SPAN(layout, axis);
}

int64_t tn_paired_place(const tn_layout *layout, int64_t tile, int slice)
{
    if (layout->paired == TN_PAIRED_ACROSS)
        return 2 * tile + slice;
    return tile + (((tile >> layout->row_bits) + slice) << layout->row_bits);
}

typedef struct walk {
    const tn_layout *layout;
    tn_layout_visitor visit;
    void *context;
    size_t element;
    int last_axis; /* whose length is not 1 */
} walk;

static inline void visit_place(walk *w, size_t tile, size_t layer, size_t lane)
{
    const tn_layout *layout = w->layout;
    if (layout->paired) {
        tile = tn_paired_place(layout, (int64_t)tile, (int)layer / layout->tile_pixels);
        layer %= layout->tile_pixels;
    }
    const size_t y = tile >> layout->row_bits, x = tile - (y << layout->row_bits);
    w->visit(w->context, w->element++,
             ((layer * layout->height + y) * layout->width + x) * 4 + lane);
}

static void walk_axis(walk *w, int axis, size_t tile, size_t layer, size_t lane)
{
    const tn_layout *layout = w->layout;
    const int span = TN_TILE_SPAN(layout, axis);
    const bool is_lane = axis == layout->lane_axis;
    for (int i = 0, within = 0; i < layout->shape.dims[axis]; i++) {
        const size_t own_layer = layer + (is_lane ? within / 4 * layout->tile_pixels : within);
        const size_t own_lane = is_lane ? (size_t)within % 4 : lane;
        if (axis == w->last_axis)
            visit_place(w, tile, own_layer, own_lane);
        else
            walk_axis(w, axis + 1, tile, own_layer, own_lane);
        if (++within == span) {
            within = 0;
            tile += layout->strides[axis];
        }
    }
}

void tn_layout_walk(const tn_layout *layout, tn_layout_visitor visit, void *context)
{
    walk w = {layout, visit, context, 0, layout->shape.rank - 1};
    while (w.last_axis >= 0 && layout->shape.dims[w.last_axis] == 1)
        w.last_axis--;
    if (!layout->flat && w.last_axis >= 0) {
        walk_axis(&w, 0, 0, 0, 0);
        return;
    }
    for (size_t i = 0, count = tn_shape_count(&layout->shape); i < count; i++)
        visit_place(&w, i / 4, 0, i % 4);
}
