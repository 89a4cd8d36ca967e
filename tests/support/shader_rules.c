#include "support/shader_rules.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_EXPANDED_TOKENS = 10000, /* in ANGLE's preprocessor */
    MOST_MACROS = 512,
    MOST_PARAMETERS = 8,
};

typedef struct token {
    const char *text;
    size_t length;
    bool starts_line;
} token;

typedef struct macro {
    const token *name, *body, *end;
    int parameter_count; /* -1 without parentheses */
} macro;

typedef struct macros {
    macro items[MOST_MACROS];
    int count;
} macros;

/* A macro that is being expanded, and how many tokens each argument came to. */
typedef struct expansion {
    const macro *of;
    long arguments[MOST_PARAMETERS];
} expansion;

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static size_t token_length(const char *text)
{
    if (!in_word(*text))
        return strchr("+-*/<>=!&|", *text) && (text[1] == '=' || text[1] == *text) ? 2 : 1;
    size_t length = 1;
    while (in_word(text[length]) || (isdigit((unsigned char)*text) && text[length] == '.'))
        length++;
    return length;
}

/* The list ends with an empty token that starts a line. */
static token *tokenize(const char *text)
{
    token *tokens = calloc(strlen(text) + 1, sizeof *tokens), *next = tokens;
    if (!tokens)
        abort();
    for (bool starts_line = true; *text;) {
        if (strncmp(text, "//", 2) == 0) {
            text += strcspn(text, "\n");
        } else if (isspace((unsigned char)*text)) {
            starts_line |= *text++ == '\n';
        } else {
            *next = (token){text, token_length(text), starts_line};
            text += next++->length;
            starts_line = false;
        }
    }
    *next = (token){text, 0, true};
    return tokens;
}

static bool same(const token *a, const token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static bool is(const token *t, const char *text)
{
    return same(t, &(token){text, strlen(text), false});
}

static const token *next_line(const token *t)
{
    do
        t++;
    while (!t->starts_line);
    return t;
}

static void define(macros *all, const token *name)
{
    macro m = {name, name + 1, next_line(name), -1};
    if (name->text[name->length] == '(') {
        while (m.body < m.end && !is(m.body++, ")"))
            continue;
        m.parameter_count = (int)(m.body - name - 2) / 2;
    }
    if (all->count == MOST_MACROS || m.parameter_count > MOST_PARAMETERS)
        abort();
    all->items[all->count++] = m;
}

/* The macro that is invoked at `t`, or NULL. */
static const macro *invoked_at(const macros *all, const token *t)
{
    for (const macro *m = all->items; m < all->items + all->count; m++)
        if (same(m->name, t) && (m->parameter_count < 0 || is(t + 1, "(")))
            return m;
    return NULL;
}

/* How many tokens the one at `*at` expands to. Moves past it, and past any arguments. */
static long expand(const macros *all, const expansion *within, const token **at)
{
    const token *t = (*at)++;
    for (int i = 0; within && i < within->of->parameter_count; i++)
        if (same(t, within->of->name + 2 + 2 * i))
            return within->arguments[i];
    expansion inner = {.of = invoked_at(all, t)};
    if (!inner.of || (within && inner.of == within->of))
        return 1;
    if (inner.of->parameter_count >= 0) {
        int argument = 0, depth = 0;
        for (++*at; (*at)->length && (depth || !is(*at, ")"));) {
            depth += is(*at, "(") - is(*at, ")");
            const bool separates = !depth && is(*at, ",");
            const long size = expand(all, within, at);
            if (separates)
                argument++;
            else if (argument < MOST_PARAMETERS)
                inner.arguments[argument] += size;
        }
        *at += (*at)->length != 0;
    }
    long total = 0;
    for (const token *body = inner.of->body; body < inner.of->end;)
        total += expand(all, &inner, &body);
    return total;
}

static long longest_expansion(const token *t)
{
    macros all = {0};
    long longest = 0;
    while (t->length) {
        if (is(t, "#")) {
            if (is(t + 1, "define") && t[2].length)
                define(&all, t + 2);
            t = next_line(t);
        } else {
            const long size = expand(&all, NULL, &t);
            longest = size > longest ? size : longest;
        }
    }
    return longest;
}

static bool is_sampler_type(const token *t)
{
    return strncmp(t->text + (*t->text == 'u' || *t->text == 'i'), "sampler", 7) == 0;
}

/* Whether the token is the discard of shaders/result_single.glsl. It comes after the output is
 * written, and under a test that never holds. */
static bool is_idle_discard(const token *tokens, const token *discard)
{
    static const char *const BEFORE[] = {"compute_result", "(", ")", ";", "if", "(",
                                         "result_end",     "<", "0", ")"};
    const int count = sizeof BEFORE / sizeof *BEFORE;
    bool matches = discard - tokens >= count;
    for (int i = 0; matches && i < count; i++)
        matches = is(discard - count + i, BEFORE[i]);
    return matches;
}

static const char *check_tokens(const token *tokens)
{
    const bool desktop = tokens[0].length && tokens[1].length && is(tokens + 2, "330");
    bool has_highp = true; /* until it is defined away */
    for (const token *t = tokens; t->length && t[1].length; t++) {
        if ((is(t, "discard") && !is_idle_discard(tokens, t)) ||
            (is(t, "return") && is(t + 1, ";")))
            return "a fragment may leave early, with its outputs unwritten";
        has_highp &= !is(t, "define") || !is(t + 1, "highp");
        if (desktop && ((is(t, "precision") && is_sampler_type(t + 2)) ||
                        (has_highp && is(t, "highp") && is_sampler_type(t + 1))))
            return "GLSL 3.30 has no precision for a sampler";
    }
    return longest_expansion(tokens) > MOST_EXPANDED_TOKENS ? "a macro expands to too many tokens"
                                                            : NULL;
}

const char *broken_shader_rule(const char *source)
{
    token *tokens = tokenize(source);
    const char *broken = check_tokens(tokens);
    free(tokens);
    return broken;
}

/* The uniform, which stays 0, keeps the driver from turning the blend back into a choice. */
static const char BLENDING_MIX[] =
    "uniform highp float unknown_zero;\n"
    "#define BLEND(T, A) highp T blend(highp T x, highp T y, A a) "
    "{ return x + (y - x) * (T(a) + unknown_zero); }\n"
    "#define MIX(T, A) highp T blend(highp T x, highp T y, highp A a) { return mix(x, y, a); }\n"
    "BLEND(float, bool) BLEND(vec2, bvec2) BLEND(vec3, bvec3) BLEND(vec4, bvec4)\n"
    "MIX(float, float) MIX(vec2, vec2) MIX(vec3, vec3) MIX(vec4, vec4)\n"
    "MIX(vec2, float) MIX(vec3, float) MIX(vec4, float)\n"
    "#define mix blend\n";

/* The directives at the top may be ones that no code can precede. */
static const char *first_code(const token *t)
{
    while (is(t, "#"))
        t = next_line(t);
    return t->text;
}

char *with_blending_mix(const char *source)
{
    token *tokens = tokenize(source);
    bool mixes = false;
    for (const token *t = tokens; t->length; t++)
        mixes |= is(t, "mix");
    const char *code = first_code(tokens);
    free(tokens);
    const size_t size = strlen(source) + sizeof BLENDING_MIX;
    char *changed = malloc(size);
    if (!changed)
        abort();
    snprintf(changed, size, "%.*s%s%s", (int)(code - source), source, mixes ? BLENDING_MIX : "",
             code);
    return changed;
}
