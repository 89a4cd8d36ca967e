/* Indices as GLSL. Each atom that is no variable is worked out once, in a local of its own:
 *
 *     int i0 = (4 * pixel_tile + p) / 3;
 *     ... 2 * i0 + 1 ... */
#ifndef TN_GLSL_COORDINATES_H
#define TN_GLSL_COORDINATES_H

#include "schedule/index.h"
#include "support/text.h"

/* Those of one GLSL function. Set the fields up to `user`, and zero the rest. */
typedef struct tn_locals {
    tn_text statements;
    /* Gives a dim as an int in GLSL, without spaces outside of brackets. */
    const char *(*size_string)(void *user, tn_dim size);
    const char *(*offset_string)(void *user, tn_dim offset); /* if any index has such an atom */
    /* For addresses and sign tests, or both NULL. The first tells whether an atom is the same
     * throughout a fragment. The second gives a uniform for a number, or NULL to leave it be. */
    bool (*is_steady)(void *user, const tn_atom *atom);
    const char *(*number_string)(void *user, int number);
    void *user;
    const tn_atom **atoms; /* local i holds atoms[i] */
    int count;
} tn_locals;

const char *tn_index_string(tn_index index, tn_locals *locals);

/* The same, but offers to `number_string` its constant and the numbers that go with steady atoms.
 * The rest are left for a compiler to fold when it unrolls a tile. */
const char *tn_address_string(tn_index index, tn_locals *locals);

/* Whether the index is negative, or not: "x < 5" for x - 5. It is written as an address is. */
const char *tn_sign_test_string(tn_index index, bool negative, tn_locals *locals);

#endif
