/* The page is page/report.html with its style sheet and script put inside it, and the JSON report
 * as its data. No name from a model is ever written as markup. */
#include "report/benchmark.h"

#include "report_page.h"

#include <assert.h>
#include <string.h>

/* Copies the template up to `marker`, and gives what follows that. */
static const char *copy_until(const char *rest, const char *marker, FILE *file)
{
    const char *found = strstr(rest, marker);
    assert(found);
    fwrite(rest, 1, found - rest, file);
    return found + strlen(marker);
}

static void write_data(const benchmark *result, FILE *file)
{
    json out = {.file = file};
    json_open(&out, NULL, '{');
    benchmark_write_members(&out, result);
    json_open(&out, "shaders", '[');
    for (int i = 0; i < result->profile_count; i++) {
        const tn_plan *plan = result->profiles[i].plan;
        json_open(&out, NULL, '[');
        for (int program = 0; program < tn_plan_get_info(plan)->program_count; program++)
            json_text(&out, NULL, tn_plan_shader(plan, program));
        json_close(&out, ']');
    }
    json_close(&out, ']');
    json_close(&out, '}');
}

void benchmark_write_html(const benchmark *result, FILE *file)
{
    const char *rest = tn_file_report_html;
    rest = copy_until(rest, "<link rel=\"stylesheet\" href=\"report.css\">", file);
    fprintf(file, "<style>\n%s</style>", tn_file_report_css);
    rest = copy_until(rest, "{\"report\": \"goes here\"}", file);
    write_data(result, file);
    rest = copy_until(rest, "<script type=\"module\" src=\"report.js\">", file);
    fprintf(file, "<script type=\"module\">\n%s%s", tn_file_report_js, rest);
}
