/* Integer expressions for coordinates. They are kept as a constant plus multiples of atoms, with
 * the range of each part, so that most divisions that a chain of views brings in cancel, and it
 * shows when four neighbouring elements are one texel. Division rounds down. */
#ifndef TN_LOWER_INDEX_H
#define TN_LOWER_INDEX_H

#include "support/text.h"

typedef struct tn_atom tn_atom;

typedef struct tn_term {
    int64_t factor;
    tn_atom *atom;
} tn_term;

typedef struct tn_index {
    int64_t constant;
    int term_count;
    const tn_term *terms; /* in the order in which their atoms were made */
    int64_t low, high;
} tn_index;

/* Owns the atoms of one accessor. Start one as {.job = job}. */
typedef struct tn_algebra {
    tn_job *job;
    tn_atom **atoms;
    int atom_count;
} tn_algebra;

tn_index tn_index_constant(int64_t value);

/* A GLSL variable from 0 to count - 1. The same name gives the same variable. */
tn_index tn_index_variable(tn_algebra *algebra, const char *name, int count);

/* Stands for `value`, which only matters while it is from 0 to count - 1. Expressions built on it
 * simplify under that promise, and tn_index_resolve then puts the value in its place. */
tn_index tn_index_assume(tn_algebra *algebra, tn_index value, int count);
tn_index tn_index_resolve(tn_algebra *algebra, tn_index index);

/* a * factor + b */
tn_index tn_index_scale_add(tn_algebra *algebra, tn_index a, int64_t factor, tn_index b);
tn_index tn_index_affine(tn_algebra *algebra, tn_index a, int64_t factor, int64_t offset);
tn_index tn_index_divide(tn_algebra *algebra, tn_index a, int divisor);
tn_index tn_index_modulo(tn_algebra *algebra, tn_index a, int divisor);
tn_index tn_index_absolute(tn_algebra *algebra, tn_index a);
tn_index tn_index_clamp(tn_algebra *algebra, tn_index a, int highest); /* and to 0 from below */

bool tn_index_equal(tn_index a, tn_index b);

/* The variable named TN_LANE counts the four components of the vec4 being read. */
#define TN_LANE "lane"
bool tn_index_varies_by_lane(tn_index index);

/* As GLSL. Nested parts are declared once, as statements added to `locals`. */
const char *tn_index_string(tn_index index, tn_text *locals);
void tn_index_forget_locals(tn_algebra *algebra); /* before printing into another function */

#endif
