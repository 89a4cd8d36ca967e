/* What the compiler made of a model. */
#ifndef HARNESS_REPORT_PLAN_H
#define HARNESS_REPORT_PLAN_H

#include "report/json.h"
#include "texelnet/plan.h"

/* The node that a pass is there for; -1 if the compiler added the pass. */
int pass_main_node(const tn_plan *plan, int pass);

/* The operators that it computes, such as "Conv+Clip", or "io (added)". The caller frees it. */
char *pass_operators(const tn_plan *plan, int pass);

const char *node_status_name(tn_node_status status);

void plan_print(const tn_plan *plan, FILE *file);
void plan_print_totals(const tn_plan *plan, FILE *file); /* the end of that */
void plan_print_nodes(const tn_plan *plan, FILE *file);

/* Adds members to an open object. `extend_pass`, unless NULL, adds more to each pass's object. */
void plan_write_json(json *out, const tn_plan *plan,
                     void (*extend_pass)(json *out, int pass, const void *user), const void *user);

#endif
