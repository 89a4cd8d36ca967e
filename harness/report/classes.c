#include "report/classes.h"

#include "files/tensor.h"
#include "report/text.h"

#include <math.h>
#include <strings.h>

#define SHOWN_CLASSES 5
#define IMAGENET_CLASSES 1000

/* The last axis that is longer than 1, since some networks end in 1x1000x1x1. */
static size_t class_count(const tn_shape *shape)
{
    for (int axis = shape->rank - 1; axis >= 0; axis--)
        if (shape->dims[axis] != 1)
            return shape->dims[axis];
    return 1;
}

static bool has_spare_background(size_t classes, const label_list *labels)
{
    return labels->count == classes + 1 && (strcasecmp(labels->names[0], "background") == 0 ||
                                            strcasecmp(labels->names[0], "dummy") == 0);
}

static bool lacks_background(size_t classes, const label_list *labels)
{
    return labels->count == IMAGENET_CLASSES && classes == IMAGENET_CLASSES + 1 &&
           strcasecmp(labels->names[0], "background") != 0;
}

tn_status classes_check(const tn_port_info *output, const label_list *labels, tn_error *error)
{
    const size_t classes = class_count(&output->shape);
    if (classes && (labels->count == classes || has_spare_background(classes, labels) ||
                    lacks_background(classes, labels)))
        return TN_OK;
    return FAIL(error, TN_ERROR_INVALID,
                "there are %zu labels, but output '%s' (%s) has %zu classes; the file needs one "
                "line for each class, and no others",
                labels->count, output->name, shape_text(&output->shape).chars, classes);
}

static const char *name_of(size_t index, size_t classes, const label_list *labels)
{
    if (lacks_background(classes, labels))
        return index ? labels->names[index - 1] : "background";
    return labels->names[index + has_spare_background(classes, labels)];
}

static double score_of(const void *row, const tn_port_info *output, size_t index)
{
    const double stored = tn_element_get(output->type, row, index);
    const bool quantized = output->scale != 0 && !type_is_float(output->type);
    return quantized ? (stored - output->zero_point) * output->scale : stored;
}

static void print_row(const void *row, const tn_port_info *output, const label_list *labels,
                      FILE *file)
{
    const size_t classes = class_count(&output->shape);
    size_t best[SHOWN_CLASSES + 1], found = 0;
    for (size_t index = 0; index < classes; index++) {
        const double score = score_of(row, output, index);
        size_t place = found;
        for (; place > 0 && !isnan(score) && !(score <= score_of(row, output, best[place - 1]));
             place--)
            best[place] = best[place - 1];
        best[place] = index;
        found += found < SHOWN_CLASSES;
    }
    for (size_t place = 0; place < found; place++)
        print_line(file, "%10.4f  %5zu  %s", score_of(row, output, best[place]), best[place],
                   name_of(best[place], classes, labels));
}

void classes_print(const void *scores, const tn_port_info *output, const label_list *labels,
                   FILE *file)
{
    const size_t classes = class_count(&output->shape), count = tn_shape_count(&output->shape);
    for (size_t first = 0; first < count; first += classes) {
        if (first)
            fputc('\n', file);
        print_row((const char *)scores + first * tn_type_size(output->type), output, labels, file);
    }
}
