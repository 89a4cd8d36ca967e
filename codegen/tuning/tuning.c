/* The tuning file, which docs/tuning.md describes. A new tuning is written as text and read back,
 * so what a program gets from tn_tune is exactly what it will later load. */
#include "tuning/tuning.h"

#include "import/model.h"
#include "plan/hash.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "texelnet-tuning"
#define BLANKS " \t\r"

enum {
    VERSION = 1,
    MAX_FILE_BYTES = 1 << 20,
};

static const struct choice {
    size_t offset;
    const char *words[2]; /* for false and for true */
} CHOICES[] = {
    {offsetof(tn_variant, winograd), {"algorithm=direct", "algorithm=winograd"}},
    {offsetof(tn_variant, sampled), {"fetch=direct", "fetch=sampled"}},
    {offsetof(tn_variant, interleaved), {"order=planes", "order=rows"}},
    {offsetof(tn_variant, unfused), {"sum=fused", "sum=blended"}},
    {offsetof(tn_variant, quads), {"share=pairs", "share=quads"}},
};

static const char *const WEIGHT_SOURCES[] = {[TN_WEIGHTS_TEXTURE] = "weights=texture",
                                             [TN_WEIGHTS_BLOCK] = "weights=block",
                                             [TN_WEIGHTS_LITERAL] = "weights=literal"};

static bool chosen(const tn_variant *variant, const struct choice *choice)
{
    return *(const bool *)((const char *)variant + choice->offset);
}

bool tn_same_variant(const tn_variant *a, const tn_variant *b)
{
    bool same = a->pixels == b->pixels && a->slices == b->slices && a->weights == b->weights;
    for (int i = 0; i < TN_COUNT_OF(CHOICES); i++)
        same &= chosen(a, &CHOICES[i]) == chosen(b, &CHOICES[i]);
    return same;
}

tn_layer *tn_tuning_find(const tn_tuning *tuning, const char *key)
{
    for (int i = 0; tuning && i < tuning->info.layer_count; i++)
        if (strcmp(tuning->layers[i].key, key) == 0)
            return &tuning->layers[i];
    return NULL;
}

/* Cuts off the next word, which is "" at the end of the line. */
static char *take_word(char **line)
{
    char *word = *line + strspn(*line, BLANKS), *end = word + strcspn(word, BLANKS);
    *line = end + (*end != 0);
    *end = 0;
    return word;
}

static bool is_tile_side(char digit)
{
    return digit && strchr("1248", digit);
}

static void parse_setting(tn_job *job, const char *word, tn_variant *variant)
{
    for (int i = 0; i < 2 * TN_COUNT_OF(CHOICES); i++)
        if (strcmp(word, CHOICES[i / 2].words[i % 2]) == 0) {
            *(bool *)((char *)variant + CHOICES[i / 2].offset) = i % 2;
            return;
        }
    for (int i = 0; i < TN_COUNT_OF(WEIGHT_SOURCES); i++)
        if (strcmp(word, WEIGHT_SOURCES[i]) == 0) {
            variant->weights = i;
            return;
        }
    if (strlen(word) != strlen("tile=1x1") || strncmp(word, "tile=", 5) != 0 ||
        !(is_tile_side(word[5]) || word[5] == '0' + TN_ODD_TILE_PIXELS) || word[6] != 'x' ||
        !is_tile_side(word[7]))
        tn_fail(job, TN_ERROR_INVALID, "unknown setting '%.60s'", word);
    variant->pixels = word[5] - '0';
    variant->slices = word[7] - '0';
}

static void parse_line(tn_job *job, tn_tuning *tuning, char *line)
{
    const char *kind = take_word(&line);
    if (strcmp(kind, "model") == 0) {
        char *word = take_word(&line), *end;
        tuning->model_hash = (uint32_t)strtoul(word, &end, 16);
        if (*end || end - word != 8)
            tn_fail(job, TN_ERROR_INVALID, "expected 8 hexadecimal digits");
    } else if (strcmp(kind, "renderer") == 0) {
        line[strcspn(line, "\r")] = 0;
        tuning->info.renderer = line;
    } else if (strcmp(kind, "layer") == 0) {
        tn_layer *layer = TN_APPEND(job, tuning->layers, tuning->info.layer_count);
        layer->key = take_word(&line);
        for (const char *word = take_word(&line); *word; word = take_word(&line))
            parse_setting(job, word, &layer->variant);
    } else if (*kind && *kind != '#') {
        tn_fail(job, TN_ERROR_INVALID, "unknown entry '%.60s'", kind);
    }
}

static char *take_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\n");
    *text = end + (*end != 0);
    *end = 0;
    return line;
}

static void parse(tn_job *job, tn_tuning *tuning, const char *source)
{
    tuning->info.text = source;
    char *text = tn_copy(job, source, strlen(source) + 1, 1);
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char *header = take_line(&text);
    if (strcmp(take_word(&header), MAGIC) != 0)
        tn_fail(job, TN_ERROR_INVALID, "this is no tuning file; `texelnet tune` writes one");
    const long version = strtol(header, NULL, 10);
    if (version != VERSION)
        tn_fail(job, version > VERSION ? TN_ERROR_UNSUPPORTED : TN_ERROR_INVALID,
                "the tuning file has version %ld, and this texelnet reads version %d", version,
                VERSION);
    for (int number = 2; *text; number++) {
        job->subject = tn_string(job, "line %d of the tuning file", number);
        parse_line(job, tuning, take_line(&text));
    }
    job->subject = NULL;
    if (!tuning->info.renderer)
        tn_fail(job, TN_ERROR_INVALID, "the tuning file names no renderer");
}

/* Either text or layers. */
typedef struct origin {
    const void *text;
    size_t size;
    const tn_model *model;
    const char *renderer;
    const tn_layer *layers;
    int count;
    tn_tuning *tuning;
} origin;

static const char *format(tn_job *job, const origin *from)
{
    tn_text text = {.job = job};
    tn_text_add(&text, MAGIC " %d\nmodel %08lx\nrenderer %.*s\n", VERSION,
                (unsigned long)tn_hash(from->model->bytes, from->model->size),
                (int)strcspn(from->renderer, "\r\n"), from->renderer);
    for (int i = 0; i < from->count; i++) {
        const tn_variant *variant = &from->layers[i].variant;
        tn_text_add(&text, "layer %s tile=%dx%d %s", from->layers[i].key, variant->pixels,
                    variant->slices, WEIGHT_SOURCES[variant->weights]);
        for (int j = 0; j < TN_COUNT_OF(CHOICES); j++)
            tn_text_add(&text, " %s", CHOICES[j].words[chosen(variant, &CHOICES[j])]);
        tn_text_add(&text, "\n");
    }
    return tn_text_string(&text);
}

static const char *checked_text(tn_job *job, const origin *from)
{
    if (from->size > MAX_FILE_BYTES || (from->size && memchr(from->text, 0, from->size)))
        tn_fail(job, TN_ERROR_INVALID, "this is no tuning file, which is text of at most 1 MiB");
    tn_text text = {.job = job};
    tn_text_add_bytes(&text, from->text, from->size);
    return tn_text_string(&text);
}

static void build(tn_job *job, void *context)
{
    origin *from = context;
    from->tuning = TN_NEW(job, tn_tuning, 1);
    parse(job, from->tuning, from->model ? format(job, from) : checked_text(job, from));
}

static tn_status create(origin from, tn_tuning **tuning, tn_error *error)
{
    tn_arena arena = {0};
    const tn_status status = tn_job_run(&arena, build, &from, error);
    *tuning = status ? NULL : from.tuning;
    if (*tuning)
        (*tuning)->arena = arena;
    else
        tn_arena_free(&arena);
    return status;
}

tn_status tn_tuning_create(const tn_model *model, const char *renderer, const tn_layer *layers,
                           int count, tn_tuning **tuning, tn_error *error)
{
    return create((origin){.model = model, .renderer = renderer, .layers = layers, .count = count},
                  tuning, error);
}

tn_status tn_tuning_load(const void *text, size_t size, tn_tuning **tuning, tn_error *error)
{
    return create((origin){.text = text, .size = size}, tuning, error);
}

void tn_tuning_destroy(tn_tuning *tuning)
{
    if (tuning)
        tn_arena_free(&tuning->arena);
}

const tn_tuning_info *tn_tuning_get_info(const tn_tuning *tuning)
{
    return &tuning->info;
}

bool tn_tuning_is_for(const tn_tuning *tuning, const tn_model *model)
{
    return tuning->model_hash == tn_hash(model->bytes, model->size);
}
