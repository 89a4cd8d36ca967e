#include "lower/index.h"

#include <stdlib.h>
#include <string.h>

typedef enum atom_kind {
    VARIABLE,
    ASSUMED,
    QUOTIENT, /* the operand of this and the next is never negative, as GLSL needs */
    REMAINDER,
    ABSOLUTE,
    CLAMPED,
} atom_kind;

struct tn_atom {
    atom_kind kind;
    tn_index operand;
    int argument; /* a divisor or a bound */
    int64_t low, high;
    const char *name; /* in GLSL, once it has one */
    int id;
    bool varies_by_lane;
    const tn_index *resolved;
};

tn_index tn_index_constant(int64_t value)
{
    return (tn_index){.constant = value, .low = value, .high = value};
}

static bool fits_int(int64_t value)
{
    return llabs(value) <= INT32_MAX;
}

static tn_index make(tn_algebra *algebra, int64_t constant, const tn_term *terms, int count)
{
    tn_index index = {constant, count, terms, constant, constant};
    bool fits = fits_int(constant);
    for (int i = 0; fits && i < count; i++) {
        const int64_t factor = fits_int(terms[i].factor) ? terms[i].factor : 0;
        index.low += factor * (factor > 0 ? terms[i].atom->low : terms[i].atom->high);
        index.high += factor * (factor > 0 ? terms[i].atom->high : terms[i].atom->low);
        fits = factor && fits_int(index.low) && fits_int(index.high);
    }
    if (!fits)
        tn_fail(algebra->job, TN_ERROR_UNSUPPORTED, "a coordinate does not fit in 32 bits");
    return index;
}

bool tn_index_equal(tn_index a, tn_index b)
{
    bool equal = a.constant == b.constant && a.term_count == b.term_count;
    for (int i = 0; equal && i < a.term_count; i++)
        equal = a.terms[i].atom == b.terms[i].atom && a.terms[i].factor == b.terms[i].factor;
    return equal;
}

bool tn_index_varies_by_lane(tn_index index)
{
    for (int i = 0; i < index.term_count; i++)
        if (index.terms[i].atom->varies_by_lane)
            return true;
    return false;
}

static bool is_same_atom(const tn_atom *a, const tn_atom *b)
{
    if (a->kind != b->kind || a->argument != b->argument)
        return false;
    return a->kind == VARIABLE ? strcmp(a->name, b->name) == 0
                               : tn_index_equal(a->operand, b->operand);
}

/* Equal atoms are one object, so that their terms combine. */
static tn_index from_atom(tn_algebra *algebra, tn_atom atom)
{
    if (atom.low >= atom.high)
        return tn_index_constant(atom.low);
    while (atom.id < algebra->atom_count && !is_same_atom(algebra->atoms[atom.id], &atom))
        atom.id++;
    if (atom.id == algebra->atom_count) {
        atom.varies_by_lane |= tn_index_varies_by_lane(atom.operand);
        *TN_APPEND(algebra->job, algebra->atoms, algebra->atom_count) =
            tn_copy(algebra->job, &atom, 1, sizeof atom);
    }
    const tn_term term = {1, algebra->atoms[atom.id]};
    return make(algebra, 0, tn_copy(algebra->job, &term, 1, sizeof term), 1);
}

static tn_index derive(tn_algebra *algebra, atom_kind kind, tn_index operand, int argument,
                       int64_t low, int64_t high)
{
    return from_atom(
        algebra,
        (tn_atom){
            .kind = kind, .operand = operand, .argument = argument, .low = low, .high = high});
}

tn_index tn_index_variable(tn_algebra *algebra, const char *name, int count)
{
    return from_atom(algebra, (tn_atom){.kind = VARIABLE,
                                        .high = count - 1,
                                        .name = name,
                                        .varies_by_lane = strcmp(name, TN_LANE) == 0});
}

tn_index tn_index_assume(tn_algebra *algebra, tn_index value, int count)
{
    return derive(algebra, ASSUMED, value, count, 0, count - 1);
}

tn_index tn_index_scale_add(tn_algebra *algebra, tn_index a, int64_t factor, tn_index b)
{
    tn_term *terms = TN_NEW(algebra->job, tn_term, a.term_count + b.term_count);
    int count = 0;
    for (int i = 0, j = 0; i < a.term_count || j < b.term_count;) {
        const bool a_is_next =
            j == b.term_count || (i < a.term_count && a.terms[i].atom->id <= b.terms[j].atom->id);
        tn_term term = {0, a_is_next ? a.terms[i].atom : b.terms[j].atom};
        if (a_is_next)
            term.factor += a.terms[i++].factor * factor;
        if (j < b.term_count && b.terms[j].atom == term.atom)
            term.factor += b.terms[j++].factor;
        if (term.factor)
            terms[count++] = term;
    }
    return make(algebra, a.constant * factor + b.constant, terms, count);
}

tn_index tn_index_affine(tn_algebra *algebra, tn_index a, int64_t factor, int64_t offset)
{
    return tn_index_scale_add(algebra, a, factor, tn_index_constant(offset));
}

/* index = divisor * whole + rest, where the least value of `rest` is from 0 to divisor - 1. */
typedef struct division {
    tn_index whole, rest;
} division;

static division split(tn_algebra *algebra, tn_index index, int divisor)
{
    tn_term *terms = TN_NEW(algebra->job, tn_term, index.term_count);
    int count = 0;
    for (int i = 0; i < index.term_count; i++)
        if (index.terms[i].factor % divisor == 0)
            terms[count++] = (tn_term){index.terms[i].factor / divisor, index.terms[i].atom};
    const tn_index whole = make(algebra, 0, terms, count);
    const tn_index rest = tn_index_scale_add(algebra, whole, -divisor, index);
    const int64_t carry = rest.low / divisor - (rest.low % divisor < 0);
    return (division){tn_index_affine(algebra, whole, 1, carry),
                      tn_index_affine(algebra, rest, 1, -carry * divisor)};
}

static int greatest_common_divisor(int64_t a, int64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : (int)llabs(a);
}

/* The largest factor of `divisor` that divides `index` without a division at run time, or 1. With
 * it (8 * i + lane) / 12 becomes 2 * i / 3, which is the same for all four lanes. */
static int free_factor(tn_algebra *algebra, tn_index index, int divisor)
{
    int best = 1;
    for (int i = 0; i < index.term_count; i++) {
        const int factor = greatest_common_divisor(divisor, index.terms[i].factor);
        if (factor > best && split(algebra, index, factor).rest.high < factor)
            best = factor;
    }
    return best;
}

tn_index tn_index_divide(tn_algebra *algebra, tn_index a, int divisor)
{
    const division d = split(algebra, a, divisor);
    if (d.rest.high < divisor)
        return d.whole;
    const int factor = free_factor(algebra, d.rest, divisor);
    const tn_index quotient =
        factor > 1
            ? tn_index_divide(algebra, split(algebra, d.rest, factor).whole, divisor / factor)
            : derive(algebra, QUOTIENT, d.rest, divisor, 0, d.rest.high / divisor);
    return tn_index_scale_add(algebra, d.whole, 1, quotient);
}

tn_index tn_index_modulo(tn_algebra *algebra, tn_index a, int divisor)
{
    const tn_index rest = split(algebra, a, divisor).rest;
    if (rest.high < divisor)
        return rest;
    const int factor = free_factor(algebra, rest, divisor);
    if (factor == 1)
        return derive(algebra, REMAINDER, rest, divisor, 0, divisor - 1);
    const division d = split(algebra, rest, factor);
    return tn_index_scale_add(algebra, tn_index_modulo(algebra, d.whole, divisor / factor), factor,
                              d.rest);
}

tn_index tn_index_absolute(tn_algebra *algebra, tn_index a)
{
    if (a.low >= 0 || a.high <= 0)
        return tn_index_affine(algebra, a, a.low >= 0 ? 1 : -1, 0);
    return derive(algebra, ABSOLUTE, a, 0, 0, a.high > -a.low ? a.high : -a.low);
}

static int64_t clamped(int64_t value, int highest)
{
    return value < 0 ? 0 : value > highest ? highest : value;
}

tn_index tn_index_clamp(tn_algebra *algebra, tn_index a, int highest)
{
    if (a.low >= 0 && a.high <= highest)
        return a;
    return derive(algebra, CLAMPED, a, highest, clamped(a.low, highest), clamped(a.high, highest));
}

static tn_index resolve_atom(tn_algebra *algebra, const tn_atom *atom)
{
    const tn_index operand = tn_index_resolve(algebra, atom->operand);
    switch (atom->kind) {
    case VARIABLE:
        return tn_index_variable(algebra, atom->name, (int)atom->high + 1);
    case ASSUMED:
        break;
    case QUOTIENT:
        return tn_index_divide(algebra, operand, atom->argument);
    case REMAINDER:
        return tn_index_modulo(algebra, operand, atom->argument);
    case ABSOLUTE:
        return tn_index_absolute(algebra, operand);
    case CLAMPED:
        return tn_index_clamp(algebra, operand, atom->argument);
    }
    return operand;
}

tn_index tn_index_resolve(tn_algebra *algebra, tn_index index)
{
    tn_index sum = tn_index_constant(index.constant);
    for (int i = 0; i < index.term_count; i++) {
        tn_atom *atom = index.terms[i].atom;
        if (!atom->resolved) {
            const tn_index resolved = resolve_atom(algebra, atom);
            atom->resolved = tn_copy(algebra->job, &resolved, 1, sizeof resolved);
        }
        sum = tn_index_scale_add(algebra, *atom->resolved, index.terms[i].factor, sum);
    }
    return sum;
}

static const char *operation_string(const tn_atom *atom, tn_text *locals)
{
    tn_job *job = locals->job;
    const char *operand = tn_index_string(atom->operand, locals);
    const int n = atom->argument;
    if (atom->kind == ABSOLUTE)
        return tn_string(job, "abs(%s)", operand);
    if (atom->kind == CLAMPED)
        return tn_string(job, "clamp(%s, 0, %d)", operand, n);
    if (strchr(operand, ' '))
        operand = tn_string(job, "(%s)", operand);
    if (n & (n - 1))
        return tn_string(job, "%s %c %d", operand, atom->kind == QUOTIENT ? '/' : '%', n);
    int bits = 0;
    while (1 << bits < n)
        bits++;
    return atom->kind == QUOTIENT ? tn_string(job, "%s >> %d", operand, bits)
                                  : tn_string(job, "%s & %d", operand, n - 1);
}

static const char *atom_name(tn_atom *atom, tn_text *locals)
{
    if (!atom->name) {
        const char *value = operation_string(atom, locals);
        int line = 0;
        for (const char *c = tn_text_string(locals); *c; c++)
            line += *c == '\n';
        atom->name = tn_string(locals->job, "i%d", line);
        tn_text_add(locals, "    int %s = %s;\n", atom->name, value);
    }
    return atom->name;
}

static const char *sign_string(const tn_text *sum, int64_t value)
{
    if (sum->length)
        return value < 0 ? " - " : " + ";
    return value < 0 ? "-" : "";
}

const char *tn_index_string(tn_index index, tn_text *locals)
{
    tn_text sum = {.job = locals->job};
    for (int i = 0; i < index.term_count; i++) {
        const tn_term *term = &index.terms[i];
        tn_text_add(&sum, "%s", sign_string(&sum, term->factor));
        if (llabs(term->factor) != 1)
            tn_text_add(&sum, "%lld * ", llabs(term->factor));
        tn_text_add(&sum, "%s", atom_name(term->atom, locals));
    }
    if (index.constant || !sum.length)
        tn_text_add(&sum, "%s%lld", sign_string(&sum, index.constant), llabs(index.constant));
    return tn_text_string(&sum);
}

void tn_index_forget_locals(tn_algebra *algebra)
{
    for (int i = 0; i < algebra->atom_count; i++)
        if (algebra->atoms[i]->kind != VARIABLE)
            algebra->atoms[i]->name = NULL;
}
