/* Damaged copies of ONNX's test models must be compiled or refused, with no crash. The sanitizers
 * give this test its teeth. */
#include "files/read.h"
#include "folder.h"
#include "support/test.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_MODEL = 1024, /* past which most bytes are weights */
    COPIES = 40,
};

typedef struct tally {
    uint32_t random;
    int statuses[TN_ERROR_MEMORY + 1];
} tally;

static tn_status attempt(tally *t, const uint8_t *data, size_t size)
{
    tn_model *model = NULL;
    tn_plan *plan = NULL;
    tn_error error = {0};
    tn_status status = tn_model_load(&(tn_model_desc){.data = data, .size = size}, &model, &error);
    assert_true((status == TN_OK) == (model != NULL));
    if (!status)
        status = tn_compile(model, NULL, &plan, &error);
    assert_in_range(status, TN_OK, TN_ERROR_UNSUPPORTED);
    assert_true(status == TN_OK || (error.status == status && *error.message));
    tn_plan_destroy(plan);
    tn_model_destroy(model);
    t->statuses[status]++;
    return status;
}

static uint32_t next_random(tally *t)
{
    t->random = t->random * 1664525 + 1013904223;
    return t->random >> 8;
}

/* Mostly small numbers, which leave the file readable and so get further. */
static void change_bytes(tally *t, const uint8_t *data, size_t size)
{
    for (int i = 0; i < COPIES; i++) {
        uint8_t copy[LARGEST_MODEL];
        memcpy(copy, data, size);
        const size_t place = next_random(t) % size;
        copy[place] = (uint8_t)(next_random(t) % (i % 4 ? 8 : 256));
        attempt(t, copy, size);
    }
}

/* The opset comes last, so nothing shorter is a whole model. */
static void cut_short(tally *t, const uint8_t *data, size_t size)
{
    for (size_t length = 0; length < size; length++)
        assert_int_equal(attempt(t, data, length), TN_ERROR_INVALID);
}

static tally for_each_model(const char *pattern, void (*damage)(tally *, const uint8_t *, size_t))
{
    tally t = {.random = 1};
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uint8_t *data = NULL;
        size_t size = 0;
        assert_int_equal(read_file(found.gl_pathv[i], &data, &size, &(tn_error){0}), TN_OK);
        if (size <= LARGEST_MODEL)
            damage(&t, data, size);
        free(data);
    }
    globfree(&found);
    return t;
}

static void a_changed_byte_is_survived(void **state)
{
    (void)state;
    const tally t = for_each_model(CONFORMANCE_DATA "*/test_*/model.onnx", change_bytes);
    assert_true(t.statuses[TN_OK] > 1000 && t.statuses[TN_ERROR_INVALID] > 1000);
}

static void a_file_cut_short_is_invalid(void **state)
{
    (void)state;
    const tally t =
        for_each_model(CONFORMANCE_DATA "pytorch-converted/test_*/model.onnx", cut_short);
    assert_true(t.statuses[TN_ERROR_INVALID] > 1000);
}

static void wrong_calls_are_usage_errors(void **state)
{
    (void)state;
    tn_model *model = NULL;
    const tn_model_desc both = {.path = "model.onnx", .data = "", .size = 1};
    assert_int_equal(tn_model_load(NULL, &model, NULL), TN_ERROR_USAGE);
    assert_int_equal(tn_model_load(&(tn_model_desc){0}, &model, NULL), TN_ERROR_USAGE);
    assert_int_equal(tn_model_load(&both, &model, NULL), TN_ERROR_USAGE);
    assert_int_equal(tn_model_load(&(tn_model_desc){.path = "model.onnx"}, NULL, NULL),
                     TN_ERROR_USAGE);
    assert_null(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_byte_is_survived),
        cmocka_unit_test(a_file_cut_short_is_invalid),
        cmocka_unit_test(wrong_calls_are_usage_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
