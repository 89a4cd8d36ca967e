#include "report/benchmark.h"

#include "report/text.h"

#include <math.h>

static const char *verdict(const layer *compared)
{
    if (isnan(compared->noise_ms))
        return "-";
    if (!layer_exceeds_noise(compared))
        return "in noise";
    return compared->difference_ms > 0 ? "A faster" : "B faster";
}

static short_text draws_text(const layer_side *side)
{
    short_text text = {"-"};
    if (side->draws)
        snprintf(text.chars, sizeof text.chars, "%d%s", side->draws, side->blend ? " blend" : "");
    return text;
}

static void print_layer(const layer *compared, FILE *file)
{
    const layer_side *a = &compared->sides[0], *b = &compared->sides[1];
    const char *operators = a->operators ? a->operators : b->operators;
    print_line(file, "%24s %9s %9s %9s %9s %12s %9s %9s %9s  %s", operators ? operators : "",
               number_text(a->ms, 3).chars, draws_text(a).chars, number_text(b->ms, 3).chars,
               draws_text(b).chars, number_text(compared->activation_ms, 3).chars,
               number_text(compared->difference_ms, 3).chars,
               number_text(compared->noise_ms, 3).chars, verdict(compared), compared->name);
}

void comparison_print(const benchmark *result, FILE *file)
{
    const comparison *compared = &result->compared;
    print_title("Comparison", file);
    print_line(file, "A: %s", result->profiles[0].label);
    print_line(file, "B: %s", result->profiles[1].label);
    fprintf(file, "%24s %9s %9s %9s %9s %12s %9s %9s %9s  %s\n", "[node type]", "[A ms]",
            "[A draws]", "[B ms]", "[B draws]", "[activation]", "[B - A]", "[noise]", "[verdict]",
            "[Name]");
    for (int i = 0; i < compared->layer_count; i++)
        print_layer(&compared->layers[i], file);
    print_layer(&compared->total, file);
    fprintf(file, "\nB takes %.3f times as long as A, over %d pairs of runs.\n",
            compared->total.sides[1].ms / compared->total.sides[0].ms,
            result->profiles[0].steady.count);
    if (compared->kind != COMPARE_MODELS)
        fputs("[activation] is the part of B's time spent in passes that A has fused.\n", file);
    fputs("[noise] is half the 99% confidence interval of [B - A].\n", file);
}
