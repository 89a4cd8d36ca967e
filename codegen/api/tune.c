/* The tuner. Each trial changes one thing about every layer's best variant so far, and races the
 * whole network against the best one, so layers are timed with their real neighbours and caches,
 * and a drift of the machine's speed hits both sides alike. */
#include "api/compile.h"
#include "api/verify_passes.h"
#include "texelnet/timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SECONDS = 120,
    LEAST_ROUNDS = 5,
    MOST_ROUNDS = 50,
    FINAL_ROUNDS = 9,
    RACE_MS = 1000, /* after which a race ends, once it has its least rounds */
};

#define WINNING_SHARE 0.95 /* of the time to beat; anything closer may be noise */
#define HOPELESS_SHARE 1.5 /* more rounds would not bring it down to a win */

/* Its booleans turn those of a variant over. */
static const struct trial {
    const char *name;
    tn_variant change;
} TRIALS[] = {
    {"the other algorithm", {.winograd = true}},
    {"tile 8x2", {.pixels = 8, .slices = 2}},
    {"tile 7x2", {.pixels = TN_ODD_TILE_PIXELS, .slices = 2}},
    {"the other sharing", {.quads = true}},
    {"tile 8x1", {.pixels = 8, .slices = 1}},
    {"tile 7x1", {.pixels = TN_ODD_TILE_PIXELS, .slices = 1}},
    {"tile 4x2", {.pixels = 4, .slices = 2}},
    {"the other order", {.interleaved = true}},
    {"tile 4x1", {.pixels = 4, .slices = 1}},
    {"tile 2x4", {.pixels = 2, .slices = 4}},
    {"the other fetch", {.sampled = true}},
    {"tile 2x2", {.pixels = 2, .slices = 2}},
    {"tile 2x1", {.pixels = 2, .slices = 1}},
    {"tile 1x4", {.pixels = 1, .slices = 4}},
    {"tile 1x2", {.pixels = 1, .slices = 2}},
    {"tile 1x1", {.pixels = 1, .slices = 1}},
    {"a uniform block", {.weights = TN_WEIGHTS_BLOCK}},
    {"a block, blended", {.weights = TN_WEIGHTS_BLOCK, .unfused = true}},
    {"the other sum", {.unfused = true}},
    {"literal weights", {.weights = TN_WEIGHTS_LITERAL}},
};

/* The network under one choice of variants. Its arrays have an entry for each distinct layer. */
typedef struct contender {
    tn_plan *plan;
    const tn_layer *pass_layers; /* one for each pass; without a key if it has no variants */
    tn_network *network;
    tn_variant *variants; /* as the scheduler settled them */
    double *ms, *run_ms; /* the least so far, and of one run; the entry past the last is the rest */
} contender;

typedef struct tuner {
    tn_device *device;
    const tn_model *model;
    tn_compile_desc desc;
    tn_tuning best, tried; /* with the same keys */
    tn_layer *first;       /* the variants that the search started from */
    tn_plan *first_plan;   /* owns the keys */
    tn_error *error;
} tuner;

static int layer_count(const tuner *t)
{
    return t->best.info.layer_count;
}

static int layer_of(const tuner *t, const contender *c, int pass)
{
    const char *key = c->pass_layers[pass].key;
    const tn_layer *layer = key ? tn_tuning_find(&t->best, key) : NULL;
    return layer ? (int)(layer - t->best.layers) : layer_count(t);
}

static tn_status compile(tuner *t, const tn_tuning *tuning, contender *c)
{
    t->desc.tuning = tuning;
    const tn_status status =
        tn_compile_layers(t->model, &t->desc, &c->plan, &c->pass_layers, t->error);
    if (status)
        return status;
    const size_t count = (size_t)layer_count(t) + 1;
    c->variants = tn_arena_alloc(&c->plan->arena, count, sizeof *c->variants);
    c->ms = tn_arena_alloc(&c->plan->arena, 2 * count, sizeof *c->ms);
    if (!c->variants || !c->ms)
        return tn_out_of_memory(t->error);
    c->run_ms = c->ms + count;
    for (size_t i = 0; i < count; i++)
        c->ms[i] = INFINITY;
    for (int pass = 0; pass < c->plan->info.pass_count; pass++)
        c->variants[layer_of(t, c, pass)] = c->pass_layers[pass].variant;
    return TN_OK;
}

static tn_status load(const tuner *t, contender *c, bool timed)
{
    tn_status status =
        tn_network_create(t->device, &(tn_network_desc){.plan = c->plan}, &c->network, t->error);
    for (int i = 0; !status && i < c->plan->info.input_count; i++)
        status = tn_network_write(c->network, i, t->desc.inputs[i], t->error);
    return status ? status : tn_network_set_timing(c->network, timed, t->error);
}

static void retire(contender *c)
{
    tn_network_destroy(c->network);
    tn_plan_destroy(c->plan);
}

static tn_status time_run(const tuner *t, contender *c)
{
    const tn_timing *timing = NULL;
    tn_status status = tn_network_run(c->network, t->error);
    if (!status)
        status = tn_device_finish(t->device, t->error);
    if (!status)
        status = tn_network_take_timing(c->network, &timing, t->error);
    if (status || !timing || timing->discarded)
        return status;
    for (int i = 0; i <= layer_count(t); i++)
        c->run_ms[i] = 0;
    for (int pass = 0; pass < c->plan->info.pass_count; pass++)
        c->run_ms[layer_of(t, c, pass)] += timing->pass_ms[pass];
    /* Noise only ever adds time. fmin also passes over the NaN of a pass that went unmeasured. */
    for (int i = 0; i <= layer_count(t); i++)
        c->ms[i] = fmin(c->ms[i], c->run_ms[i]);
    return TN_OK;
}

static bool is_new(const contender *holder, const contender *challenger, int layer)
{
    return !tn_same_variant(&holder->variants[layer], &challenger->variants[layer]);
}

static bool wins(const contender *holder, const contender *challenger, int layer)
{
    return is_new(holder, challenger, layer) && isfinite(holder->ms[layer]) &&
           challenger->ms[layer] < holder->ms[layer] * WINNING_SHARE;
}

static bool may_yet_win(const contender *holder, const contender *challenger, int layer)
{
    return is_new(holder, challenger, layer) &&
           challenger->ms[layer] <= holder->ms[layer] * HOPELESS_SHARE;
}

static bool any_layer(const tuner *t, bool (*test)(const contender *, const contender *, int),
                      const contender *holder, const contender *challenger)
{
    for (int i = 0; i < layer_count(t); i++)
        if (test(holder, challenger, i))
            return true;
    return false;
}

static tn_status race(const tuner *t, contender *holder, contender *challenger)
{
    tn_status status = load(t, holder, true);
    if (!status)
        status = load(t, challenger, true);
    double start = 0;
    for (int round = 0; !status && round < MOST_ROUNDS; round++) {
        /* The first run may include compiling. */
        start = round == 1 ? tn_device_clock_ms(t->device) : start;
        const int least_rounds = any_layer(t, may_yet_win, holder, challenger) ? LEAST_ROUNDS : 1;
        if (round > least_rounds && tn_device_clock_ms(t->device) - start > RACE_MS)
            break;
        status = time_run(t, holder);
        if (!status)
            status = time_run(t, challenger);
    }
    return status;
}

/* Takes the win from each layer with a wrong pass. A repacking pass counts against all of them. */
static tn_status disqualify(tuner *t, const contender *holder, contender *challenger,
                            tn_tuning_progress *progress)
{
    tn_verification *verification = NULL;
    t->desc.tuning = &t->tried;
    const tn_status status =
        tn_verify_passes(t->device, t->model, &t->desc, &verification, t->error);
    for (int pass = 0; !status && pass < challenger->plan->info.pass_count; pass++) {
        const int culprit = layer_of(t, challenger, pass);
        for (int i = 0; tn_verification_pass(verification, pass)->wrong && i < layer_count(t); i++)
            if ((i == culprit || culprit == layer_count(t)) && wins(holder, challenger, i)) {
                challenger->ms[i] = INFINITY;
                progress->layers_rejected++;
            }
    }
    tn_verification_destroy(verification);
    return status;
}

/* Of what was measured on both sides, since a coarse timer may never see a short pass. */
static double total_ms(const tuner *t, const contender *c, const contender *rival)
{
    double total = 0;
    for (int i = 0; i <= layer_count(t); i++)
        total += isfinite(c->ms[i]) && isfinite(rival->ms[i]) ? c->ms[i] : 0;
    return total;
}

static bool wins_overall(const tuner *t, const contender *holder, const contender *challenger)
{
    double changed_ms = 0;
    for (int i = 0; i < layer_count(t); i++)
        changed_ms += is_new(holder, challenger, i) ? holder->ms[i] : 0;
    const double gain = total_ms(t, holder, challenger) - total_ms(t, challenger, holder);
    return gain > changed_ms * (1 - WINNING_SHARE);
}

/* Leaves in t->tried the best variants, with those of the winners. Gives their number. */
static int gather_winners(tuner *t, const contender *holder, const contender *challenger)
{
    int count = 0;
    for (int i = 0; i < layer_count(t); i++) {
        const bool won = wins(holder, challenger, i);
        t->tried.layers[i].variant = won ? challenger->variants[i] : t->best.layers[i].variant;
        count += won;
    }
    return count;
}

/* A win may be luck, or may slow the neighbours that read its tiles. So the winners have to beat
 * the best network once more, together and with every pass counted. */
static tn_status confirm_winners(tuner *t, int winners, tn_tuning_progress *progress)
{
    contender holder = {0}, challenger = {0};
    tn_status status = compile(t, &t->best, &holder);
    if (!status)
        status = compile(t, &t->tried, &challenger);
    if (!status)
        status = race(t, &holder, &challenger);
    if (!status && wins_overall(t, &holder, &challenger)) {
        memcpy(t->best.layers, t->tried.layers, layer_count(t) * sizeof *t->best.layers);
        progress->layers_improved = winners;
        progress->before_ms = total_ms(t, &holder, &challenger);
        progress->after_ms = total_ms(t, &challenger, &holder);
    }
    retire(&holder);
    retire(&challenger);
    return status;
}

static tn_variant changed(tn_variant variant, const tn_variant *change)
{
    if (change->pixels || change->winograd || change->weights) {
        variant.pixels = change->pixels;
        variant.slices = change->slices;
    }
    variant.winograd ^= change->winograd;
    variant.weights = change->weights ? change->weights : variant.weights;
    variant.unfused ^= change->unfused;
    variant.sampled ^= change->sampled;
    variant.interleaved ^= change->interleaved;
    variant.quads ^= change->quads;
    return variant;
}

/* Leaves the times in `progress` NaN if no layer allows the change. */
static tn_status run_trial(tuner *t, const struct trial *trial, tn_tuning_progress *progress)
{
    contender holder = {0}, challenger = {0};
    int winners = 0;
    for (int i = 0; i < layer_count(t); i++)
        t->tried.layers[i] =
            (tn_layer){t->best.layers[i].key, changed(t->best.layers[i].variant, &trial->change)};
    tn_status status = compile(t, &t->best, &holder);
    if (!status)
        status = compile(t, &t->tried, &challenger);
    if (!status && any_layer(t, is_new, &holder, &challenger)) {
        status = race(t, &holder, &challenger);
        if (!status && any_layer(t, wins, &holder, &challenger))
            status = disqualify(t, &holder, &challenger, progress);
        progress->before_ms = progress->after_ms = total_ms(t, &holder, &holder);
        winners = gather_winners(t, &holder, &challenger);
    }
    retire(&holder);
    retire(&challenger);
    return !status && winners ? confirm_winners(t, winners, progress) : status;
}

static tn_status time_whole_run(const tuner *t, const contender *c, double *ms)
{
    const double start = tn_device_clock_ms(t->device);
    tn_status status = tn_network_run(c->network, t->error);
    if (!status)
        status = tn_device_finish(t->device, t->error);
    *ms = tn_device_clock_ms(t->device) - start;
    return status;
}

/* Least times favour a variant that is fast only now and then, and timing each pass changes how
 * the driver overlaps them. So the result has to win two in three plain runs against the plan that
 * the caller would have had without it, or the search is undone. */
static tn_status confirm_result(tuner *t, const tn_tuning *start)
{
    contender sides[2] = {{0}};
    int rounds = 0, won = 0;
    tn_status status = compile(t, start, &sides[0]);
    if (!status)
        status = compile(t, &t->best, &sides[1]);
    if (!status && any_layer(t, is_new, &sides[0], &sides[1])) {
        double ms[2] = {0};
        for (int i = 0; i < 2 && !status; i++) {
            status = load(t, &sides[i], false);
            if (!status) /* the first run may include compiling */
                status = time_whole_run(t, &sides[i], &ms[i]);
        }
        const double end = tn_device_clock_ms(t->device) + RACE_MS;
        for (; !status && rounds < MOST_ROUNDS &&
               (rounds < FINAL_ROUNDS || tn_device_clock_ms(t->device) < end);
             rounds++) {
            for (int i = 0; i < 2 && !status; i++)
                status = time_whole_run(t, &sides[i], &ms[i]);
            won += ms[1] < ms[0];
        }
    }
    if (3 * won < 2 * rounds)
        memcpy(t->best.layers, t->first, layer_count(t) * sizeof *t->first);
    retire(&sides[0]);
    retire(&sides[1]);
    return status;
}

static tn_status list_layers(tuner *t)
{
    const tn_layer *layers = NULL;
    const tn_status status =
        tn_compile_layers(t->model, &t->desc, &t->first_plan, &layers, t->error);
    if (status)
        return status;
    const int passes = t->first_plan->info.pass_count;
    t->best.layers = tn_arena_alloc(&t->first_plan->arena, 3 * (size_t)passes, sizeof *layers);
    if (!t->best.layers)
        return tn_out_of_memory(t->error);
    for (int pass = 0; pass < passes; pass++)
        if (layers[pass].key && !tn_tuning_find(&t->best, layers[pass].key))
            t->best.layers[t->best.info.layer_count++] = layers[pass];
    t->tried = (tn_tuning){.info = t->best.info, .layers = t->best.layers + passes};
    t->first = memcpy(t->tried.layers + passes, t->best.layers, passes * sizeof *layers);
    return TN_OK;
}

tn_status tn_tune(tn_device *device, const tn_model *model, const tn_tune_desc *desc,
                  tn_tuning **tuning, tn_error *error)
{
    *tuning = NULL;
    if (!desc || !desc->compile || !desc->compile->inputs)
        return tn_error_set(error, TN_ERROR_USAGE, "tuning needs a tn_compile_desc with inputs");
    const double deadline =
        tn_device_clock_ms(device) + 1000 * (desc->seconds > 0 ? desc->seconds : DEFAULT_SECONDS);
    tuner t = {.device = device, .model = model, .desc = *desc->compile, .error = error};
    tn_status status = list_layers(&t);
    for (int i = 0; !status && i < TN_COUNT_OF(TRIALS) && tn_device_clock_ms(device) < deadline;
         i++) {
        tn_tuning_progress progress = {.trial = TRIALS[i].name,
                                       .trials_done = i + 1,
                                       .trial_count = TN_COUNT_OF(TRIALS),
                                       .before_ms = NAN,
                                       .after_ms = NAN};
        status = run_trial(&t, &TRIALS[i], &progress);
        if (!status && desc->progress)
            desc->progress(desc->user, &progress);
    }
    if (!status)
        status = confirm_result(&t, desc->compile->tuning);
    if (!status)
        status = tn_tuning_create(model, tn_device_get_info(device)->renderer, t.best.layers,
                                  layer_count(&t), tuning, error);
    tn_plan_destroy(t.first_plan);
    return status;
}
