#include "glsl/coordinates.h"

#include <stdlib.h>
#include <string.h>

static const char *sum_string(tn_index index, tn_locals *locals, bool offers);

/* The uniform that stands for a number, or NULL. */
static const char *offer(tn_locals *locals, bool offers, int64_t number)
{
    return offers ? locals->number_string(locals->user, (int)number) : NULL;
}

/* Only a power of two is offered, since dividing by any other uniform is slow. */
static const char *division_string(const tn_atom *atom, const char *operand, const char *divisor,
                                   tn_locals *locals, bool offers)
{
    tn_job *job = locals->statements.job;
    const bool is_quotient = atom->kind == TN_ATOM_QUOTIENT;
    const int n = tn_dim_is_open(atom->argument) ? 0 : (int)tn_dim_low(atom->argument);
    if (!n || n & (n - 1))
        return tn_string(job, "%s %c %s", operand, is_quotient ? '/' : '%', divisor);
    int bits = 0;
    while (1 << bits < n)
        bits++;
    const int number = is_quotient ? bits : n - 1;
    const char *uniform = offer(locals, offers, number);
    return tn_string(job, "%s %s %s", operand, is_quotient ? ">>" : "&",
                     uniform ? uniform : tn_string(job, "%d", number));
}

static const char *operation_string(const tn_atom *atom, tn_locals *locals, bool offers)
{
    tn_job *job = locals->statements.job;
    if (atom->kind == TN_ATOM_OFFSET)
        return locals->offset_string(locals->user, atom->argument);
    const char *operand = sum_string(atom->operand, locals, offers);
    const char *argument = locals->size_string(locals->user, atom->argument);
    if (atom->kind == TN_ATOM_ABSOLUTE)
        return tn_string(job, "abs(%s)", operand);
    if (atom->kind == TN_ATOM_CLAMPED)
        return tn_string(job, "clamp(%s, 0, %s)", operand, argument);
    if (strchr(operand, ' '))
        operand = tn_string(job, "(%s)", operand);
    return atom->kind == TN_ATOM_PRODUCT ? tn_string(job, "%s * %s", operand, argument)
                                         : division_string(atom, operand, argument, locals, offers);
}

static const char *atom_name(const tn_atom *atom, tn_locals *locals, bool offers)
{
    tn_job *job = locals->statements.job;
    if (atom->kind == TN_ATOM_VARIABLE)
        return atom->name;
    for (int i = 0; i < locals->count; i++)
        if (locals->atoms[i] == atom)
            return tn_string(job, "i%d", i);
    const char *value = operation_string(atom, locals, offers);
    const char *name = tn_string(job, "i%d", locals->count);
    *TN_APPEND(job, locals->atoms, locals->count) = atom;
    tn_text_add(&locals->statements, "    int %s = %s;\n", name, value);
    return name;
}

static const char *sign_string(const tn_text *sum, bool negative)
{
    if (sum->length)
        return negative ? " - " : " + ";
    return negative ? "-" : "";
}

static void add_term(tn_text *sum, const tn_term *term, tn_locals *locals, bool offers)
{
    offers = offers && locals->is_steady(locals->user, term->atom);
    const bool has_factor = llabs(term->factor) != 1;
    tn_text_add(sum, "%s", sign_string(sum, term->factor < 0));
    const char *uniform = offer(locals, offers && has_factor, llabs(term->factor));
    if (uniform)
        tn_text_add(sum, "%s * ", uniform);
    else if (has_factor)
        tn_text_add(sum, "%lld * ", llabs(term->factor));
    tn_text_add(sum, "%s", atom_name(term->atom, locals, offers));
}

/* Zero is not offered: it takes no instruction, and a uniform would. */
static const char *offer_constant(tn_locals *locals, bool offers, tn_dim constant)
{
    return tn_dim_is_open(constant) || tn_dim_same(constant, 0)
               ? NULL
               : offer(locals, offers, (int64_t)tn_dim_low(constant));
}

static const char *sum_string(tn_index index, tn_locals *locals, bool offers)
{
    tn_text sum = {.job = locals->statements.job};
    for (int i = 0; i < index.term_count; i++)
        add_term(&sum, &index.terms[i], locals, offers);
    const char *uniform = offer_constant(locals, offers, index.constant);
    if (uniform) {
        tn_text_add(&sum, "%s%s", sign_string(&sum, false), uniform);
    } else if (!tn_dim_same(index.constant, 0) || !sum.length) {
        const bool negative = tn_dim_low(index.constant) < 0 && tn_dim_high(index.constant) <= 0;
        const tn_dim magnitude = tn_dim_multiply(index.constant, negative ? -1 : 1);
        tn_text_add(&sum, "%s%s", sign_string(&sum, negative),
                    locals->size_string(locals->user, magnitude));
    }
    return tn_text_string(&sum);
}

const char *tn_index_string(tn_index index, tn_locals *locals)
{
    return sum_string(index, locals, false);
}

const char *tn_address_string(tn_index index, tn_locals *locals)
{
    return sum_string(index, locals, locals->number_string != NULL);
}

const char *tn_sign_test_string(tn_index index, bool negative, tn_locals *locals)
{
    const tn_dim bound = tn_dim_subtract(0, index.constant);
    index.constant = tn_dim_of(0);
    const char *left = tn_address_string(index, locals);
    const char *uniform = offer_constant(locals, locals->number_string != NULL, bound);
    return tn_string(locals->statements.job, "%s %s %s", left, negative ? "<" : ">=",
                     uniform ? uniform : locals->size_string(locals->user, bound));
}
