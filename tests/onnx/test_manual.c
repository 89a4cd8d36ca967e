/* The tables of docs/operators.md must be those of the importers. With --write they are made so. */
#include "files/read.h"
#include "import/onnx/table.h"
#include "import/tflite/operator.h"
#include "support/test.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char MARKER[] =
    "<!-- The rest is written by: build/tests/test_onnx_manual --write -->\n";

static void add_onnx_family(tn_text *page, const tn_onnx_family *family)
{
    tn_text_add(page, "\n### %s\n\n| Operator | From opset | Limits |\n|---|---|---|\n",
                family->title);
    for (int i = 0; i < family->count; i++) {
        const tn_onnx_operator *row = &family->operators[i];
        tn_text_add(page, "| %s | %d | %s%s|\n", row->name, row->since,
                    row->limits ? row->limits : "", row->limits ? " " : "");
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tn_tflite_operator *)a)->name, ((const tn_tflite_operator *)b)->name);
}

static void add_tflite_operators(tn_text *page)
{
    tn_tflite_operator *rows = NULL;
    int count = 0;
    for (const tn_tflite_operator *const *table = tn_tflite_tables; *table; table++)
        for (const tn_tflite_operator *row = *table; row->name; row++)
            *TN_APPEND(page->job, rows, count) = *row;
    if (rows)
        qsort(rows, count, sizeof *rows, by_name);
    tn_text_add(page, "\n## TFLite\n\n| Operator | Shown in passes as |\n|---|---|\n");
    for (int i = 0; i < count; i++)
        tn_text_add(page, "| %s%s | %s |\n", rows[i].name, rows[i].custom ? " (custom)" : "",
                    rows[i].onnx_name);
}

static void write_tables(tn_job *job, void *context)
{
    tn_text *page = context;
    page->job = job;
    tn_text_add(page, "%s\n## ONNX\n", MARKER);
    for (const tn_onnx_family *const *family = tn_onnx_families; *family; family++)
        add_onnx_family(page, *family);
    add_tflite_operators(page);
}

static bool rewrite(const char *path, const char *start, const char *end, const char *tables)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    const bool written = fprintf(file, "%.*s%s", (int)(end - start), start, tables) > 0;
    return fclose(file) == 0 && written;
}

static void the_manual_lists_every_operator(void **state)
{
    const bool *write = *state;
    const char *source = getenv("TN_SOURCE");
    char *path = string_format("%s/docs/operators.md", source ? source : ".");
    uint8_t *page = NULL;
    size_t size = 0;
    tn_arena arena = {0};
    tn_text tables = {0};
    assert_int_equal(read_file(path, &page, &size, &(tn_error){0}), TN_OK);
    assert_int_equal(tn_job_run(&arena, write_tables, &tables, NULL), TN_OK);
    const char *found = strstr((const char *)page, MARKER);
    const bool current =
        found && (*write ? rewrite(path, (const char *)page, found, tn_text_string(&tables))
                         : strcmp(found, tn_text_string(&tables)) == 0);
    tn_arena_free(&arena);
    free(page);
    free(path);
    if (!current)
        fail_msg("docs/operators.md is out of date: run this test with --write");
}

int main(int argc, char **argv)
{
    bool write = argc == 2 && strcmp(argv[1], "--write") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_manual_lists_every_operator, &write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
