/* Trained networks and small graphs with onnxruntime's outputs, if the folder TN_SHARED is there.
 * The quantized ones are among the tests of TFLite. */
#include "files/support.h"
#include "folder.h"
#include "support/gl.h"
#include "support/test.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NO_FUSE = 1,
    BLEND_ON = 2,
    MINIMUM_LIMITS = 4,
    SKIPPED = 77
};

static folder_result check(const char *folder, int flags)
{
    const tn_device_info *device = tn_device_get_info(test_device());
    const folder_result result = run_folder(
        folder, (tn_compile_desc){
                    .target = flags & MINIMUM_LIMITS ? device->minimum_target : device->target,
                    .blend = flags & BLEND_ON ? TN_BLEND_ON : TN_BLEND_AUTO,
                    .no_fuse = flags & NO_FUSE,
                });
    if (result.outcome != PASSED)
        fail_msg("%s with flags %d: %s", folder, flags, result.cause.message);
    return result;
}

static void check_every_way(const char *folder)
{
    static const int FLAGS[] = {0, NO_FUSE, BLEND_ON, NO_FUSE | BLEND_ON, MINIMUM_LIMITS};
    for (int i = 0; i < COUNT_OF(FLAGS); i++)
        check(folder, FLAGS[i]);
}

static void small_graphs_are_right_every_way(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("cases/*/", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!strstr(found.gl_pathv[i], "quantized"))
            check_every_way(found.gl_pathv[i]);
    globfree(&found);
    check_every_way("models/mnist");
    check_every_way("models/espcn-x3");
}

static void chains_take_one_pass(void **state)
{
    (void)state;
    static const char *const FOLDERS[] = {
        "cases/fuse-chain",          "cases/fuse-batchnorm-hardswish", "cases/fuse-residual-silu",
        "cases/fuse-matmul-add-add", "cases/reshape-around-gemm",
    };
    for (int i = 0; i < COUNT_OF(FOLDERS); i++)
        assert_int_equal(check(FOLDERS[i], 0).passes, 1);
}

static void a_fused_activation_turns_blending_off(void **state)
{
    (void)state;
    const bool can_blend = tn_device_get_info(test_device())->target.float_blend;
    const folder_result plain = check("cases/blend-deep-conv", BLEND_ON);
    const folder_result fused = check("cases/blend-deep-conv-relu", BLEND_ON);
    assert_true(plain.most_draws > 1 && fused.most_draws > 1);
    assert_int_equal(plain.blends, can_blend);
    assert_false(fused.blends);
    assert_int_equal(check("cases/blend-deep-conv-relu", BLEND_ON | NO_FUSE).blends, can_blend);
}

static void networks_are_right(void **state)
{
    (void)state;
    assert_in_range(check("models/mobilenet-v2", 0).passes, 1, 55);
    assert_in_range(check("models/yolox-nano", 0).passes, 1, 135);
    check("models/ppocr-v4-det", 0);
    check("models/ppocr-v4-rec", 0);
    check("models/ultraface-rfb-320", 0);
}

int main(void)
{
    const char *shared = getenv("TN_SHARED");
    if (!shared || chdir(shared) != 0)
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_graphs_are_right_every_way),
        cmocka_unit_test(chains_take_one_pass),
        cmocka_unit_test(a_fused_activation_turns_blending_off),
        cmocka_unit_test(networks_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
