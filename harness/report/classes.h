/* A classifier's best guesses. */
#ifndef HARNESS_REPORT_CLASSES_H
#define HARNESS_REPORT_CLASSES_H

#include "files/labels.h"
#include "texelnet/plan.h"

#include <stdio.h>

/* There must be a label for each class. ImageNet's lists come with and without a first class,
 * "background", and either list is made to fit either kind of model. */
tn_status classes_check(const tn_port_info *output, const label_list *labels, tn_error *error);

/* The best five of each row of scores. */
void classes_print(const void *scores, const tn_port_info *output, const label_list *labels,
                   FILE *file);

#endif
