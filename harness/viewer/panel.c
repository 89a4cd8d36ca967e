#include "viewer/panel.h"

#include "viewer/canvas.h"

#include <math.h>

enum {
    MARGIN = 12,
    LINE = 14,
    HEADER_LINES = 5,
    BACKGROUND = 0x20242b,
    TEXT = 0xe6e9ef,
    FAINT_TEXT = 0x98a0ae,
    BAR = 0x2f6fb5,
    SHOWN_BAR = 0xc9701a,
};

static const char *const KEYS[] = {
    "Drag: move the divider    F: fusion    Esc: quit",
    "Down, Up: look at a pass    Home: the output",
    "Right, Left: its channels    +, -: contrast",
};

static void draw_header(const effect *shown, int x, int y)
{
    const int passes = tn_plan_get_info(shown->plan)->pass_count;
    double total = 0;
    for (int i = 0; i < passes; i++)
        total += shown->pass_ms[i];
    canvas_text(x, y, FAINT_TEXT, "%s", tn_device_get_info(shown->device)->renderer);
    canvas_text(x, y + LINE, TEXT, "%d passes, fusion %s", passes, shown->fused ? "on" : "off");
    if (!isnan(total))
        canvas_text(x, y + 2 * LINE, TEXT, "%.2f ms by %s", total,
                    tn_timer_name(tn_device_get_timer(shown->device)->method));
    if (shown->shown_pass != SHOW_OUTPUT) {
        const tn_pass_info *pass = tn_plan_pass(shown->plan, shown->shown_pass);
        canvas_text(x, y + 3 * LINE, SHOWN_BAR, "%s, from channel %d, +-%g: %s",
                    shape_text(&pass->shape).chars, shown->first_channel, shown->span, pass->name);
    }
}

/* Where there are too many passes for a line each, the bars get thinner and lose their text. */
static void draw_bars(const effect *shown, tn_rect area)
{
    const int passes = tn_plan_get_info(shown->plan)->pass_count;
    const double pitch = fmin((double)area.height / passes, LINE + 4);
    double longest = 0;
    for (int i = 0; i < passes; i++)
        longest = fmax(longest, shown->pass_ms[i]);
    for (int i = 0; i < passes && pitch > 0; i++) {
        const double ms = shown->pass_ms[i];
        if (isnan(ms))
            continue;
        const tn_rect bar = {area.x, area.y + (int)(i * pitch),
                             (int)ceil(ms / longest * area.width), (int)fmax(pitch - 2, 1)};
        canvas_box(bar, i == shown->shown_pass ? SHOWN_BAR : BAR);
        if (pitch >= LINE - 4)
            canvas_text(bar.x + 4, bar.y + (bar.height - 8) / 2, TEXT, "%.2f  %s", ms,
                        tn_plan_pass(shown->plan, i)->name);
    }
}

void panel_draw(const effect *shown, tn_rect area)
{
    const int x = area.x + MARGIN, top = area.y + MARGIN + HEADER_LINES * LINE;
    const int bottom = area.y + area.height - MARGIN - COUNT_OF(KEYS) * LINE;
    canvas_box(area, BACKGROUND);
    draw_header(shown, x, area.y + MARGIN);
    draw_bars(shown, (tn_rect){x, top, area.width - 2 * MARGIN, bottom - MARGIN - top});
    for (int i = 0; i < COUNT_OF(KEYS); i++)
        canvas_text(x, bottom + i * LINE, FAINT_TEXT, "%s", KEYS[i]);
}
