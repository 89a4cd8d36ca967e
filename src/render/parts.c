#include "render/parts.h"

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t tn_draw_budget(const tn_device *device, const tn_plan *plan)
{
    if (plan && plan->draw_budget)
        return plan->draw_budget;
    return device->info.target.software ? UINT64_MAX : TN_DEFAULT_DRAW_BUDGET;
}

/* A band of rows, or a piece of two rows if those are too much. Fragments run in squares of four,
 * and some share their sums within one, so no cut goes through a square. */
static tn_rect next_part(const tn_parts *parts, uint64_t fragments)
{
    const uint64_t columns = parts->area.width - parts->x, rows = parts->area.height - parts->y;
    tn_rect part = {parts->area.x + parts->x, parts->area.y + parts->y, (int)columns, (int)rows};
    if (parts->x == 0 && fragments >= columns * rows)
        return part;
    if (parts->x == 0 && fragments >= columns * 2) {
        part.height = (int)(fragments / columns / 2 * 2);
        return part;
    }
    part.width = (int)lesser(columns, fragments < 4 ? 2 : fragments / 4 * 2);
    part.height = (int)lesser(rows, 2);
    return part;
}

/* A CPU clips the triangle to two that fill the viewport, and shades each block on their diagonal
 * twice: up to a third of a small draw. In a very wide viewport, the diagonal misses the part. */
static void cover(const tn_device *device, tn_rect part)
{
    const tn_gl *gl = &device->gl;
    const bool is_cpu = device->info.target.software;
    gl->Viewport(part.x, part.y, is_cpu ? INT16_MAX : part.width, part.height);
    gl->Scissor(part.x, part.y, part.width, part.height);
    if (is_cpu)
        gl->Enable(GL_SCISSOR_TEST);
    gl->DrawArrays(GL_TRIANGLES, 0, 3);
    gl->Disable(GL_SCISSOR_TEST);
}

static void draw_part(tn_device *device, tn_rect part, uint64_t work, uint64_t budget)
{
    if (device->unflushed_work && device->unflushed_work + work > budget) {
        device->gl.Flush();
        device->unflushed_work = 0;
    }
    device->unflushed_work += work;
    cover(device, part);
}

bool tn_draw_parts(tn_device *device, tn_parts *parts, uint64_t *allowance)
{
    const uint64_t each = parts->fragment_work ? parts->fragment_work : 1;
    while (*allowance && parts->y < parts->area.height) {
        const tn_rect part = next_part(parts, lesser(parts->budget, *allowance) / each);
        const uint64_t work = each * part.width * part.height;
        draw_part(device, part, work, parts->budget);
        *allowance -= lesser(work, *allowance);
        parts->x += part.width;
        if (parts->x == parts->area.width) {
            parts->x = 0;
            parts->y += part.height;
        }
    }
    return parts->y == parts->area.height;
}

void tn_draw_all_parts(tn_device *device, tn_parts parts)
{
    tn_draw_parts(device, &parts, &(uint64_t){UINT64_MAX});
}
