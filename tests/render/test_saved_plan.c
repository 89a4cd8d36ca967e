#include "fixture.h"
#include "plan/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct file {
    unsigned char *bytes;
    size_t size;
} file;

static file save(const tn_plan *plan)
{
    file saved = {NULL, tn_plan_save(plan, NULL, 0)};
    saved.bytes = malloc(saved.size);
    assert_int_equal(tn_plan_save(plan, saved.bytes, saved.size), saved.size);
    return saved;
}

static file save_and_destroy(tn_plan *plan)
{
    const file saved = save(plan);
    tn_plan_destroy(plan);
    return saved;
}

static void mend_checksum(file f)
{
    const uint32_t sum = tn_hash(f.bytes + 16, f.size - 16);
    for (int i = 0; i < 4; i++)
        f.bytes[12 + i] = (unsigned char)(sum >> 8 * i);
}

static void a_loaded_plan_runs_and_saves_the_same(void **state)
{
    (void)state;
    const file first = save_and_destroy(mixing_plan_with_blocks());
    tn_plan *plan = NULL;
    assert_ok(tn_plan_load(first.bytes, first.size, &plan, &last_error));
    const file second = save(plan);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.bytes, second.bytes, first.size);
    free(first.bytes);
    free(second.bytes);

    assert_true(tn_plan_get_info(plan)->macs == 5000000000);
    assert_int_equal(tn_plan_get_info(plan)->weight_bytes, 32 + 2 * sizeof(tn_block));
    assert_string_equal(tn_plan_pass(plan, 1)->activations[0], "Add");
    assert_string_equal(tn_plan_node(plan, 1)->name, "shift");
    tn_network *network = make_network(test_device(), plan);
    assert_mixes(network, 3);
    tn_network_destroy(network);
    tn_plan_destroy(plan);
}

static void a_buffer_too_small_is_left_alone(void **state)
{
    (void)state;
    tn_plan *plan = mixing_plan();
    unsigned char buffer[64] = {0};
    assert_true(tn_plan_save(plan, buffer, sizeof buffer) > sizeof buffer);
    assert_memory_equal(buffer, (unsigned char[sizeof buffer]){0}, sizeof buffer);
    tn_plan_destroy(plan);
}

/* Version 1, spelled out word by word. Files like this exist, so it must load for ever. A string is
 * its length and then its bytes, here always a multiple of four. */
#define TEXT(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)
#define RECORD(...) sizeof((uint32_t[]){__VA_ARGS__}), 0, __VA_ARGS__
#define NAME(a, b, c, d) 4, TEXT(a, b, c, d)
#define NONE 0xffffffff
#define FLAT_PAIR(texture) RECORD(texture, 1, 2, 1, 1, 0, NONE, NONE, 1, 1, 0, 1, 1)
#define VERSION_1(...)                                                                             \
    TEXT(0x89, 'T', 'N', 'P'), TEXT('L', 'A', 'N', '\n'), 1, 0,                                    \
        RECORD(/* textures */ 3, RECORD(0, 1, 1, 1, 0), RECORD(0, 1, 1, 1, 0),                     \
               RECORD(1, 1, 1, 1, 1, 0x40003c00, 0x44004200), /* blocks */ 0, /* programs */ 1,    \
               RECORD(16, TEXT('#', 'v', 'e', 'r'), TEXT('s', 'i', 'o', 'n'),                      \
                      TEXT(' ', '3', '0', '0'), TEXT(' ', 'e', 's', '\n'), 1,                      \
                      RECORD(NAME('s', 'a', 'm', 'p')), 1,                                         \
                      RECORD(NAME('u', 'n', 'i', 'f'), 0, 3)),                                     \
               /* draws */ 1, RECORD(0, 1, 1, 1, 1, 0, 0, 2, 7, 8, 9, 0), /* passes */ 1,          \
               RECORD(NAME('p', 'a', 's', 's'), NAME('c', 'o', 'n', 'v'), 0, 1, 0, 1,              \
                      RECORD(NAME('R', 'e', 'l', 'u')), 0, 1, 0, 0, NAME('w', 'h', 'y', '?'), 5,   \
                      1, 24, 0, 16, 0, 1, 2, FLAT_PAIR(1)),                                        \
               /* inputs */ 1,                                                                     \
               RECORD(NAME('f', 'r', 'o', 'm'), 7, 1, 2, 1, 0x3f000000, 3, FLAT_PAIR(0), 11, 12),  \
               /* outputs */ 1, RECORD(NAME('i', 'n', 't', 'o'), 0, 1, 2, 0, 0, 0, FLAT_PAIR(1)),  \
               /* nodes */ 1,                                                                      \
               RECORD(NAME('n', 'o', 'd', 'e'), NAME('C', 'o', 'n', 'v'), 3, __VA_ARGS__))

static file from_words(const uint32_t *words, size_t size)
{
    const file made = {malloc(size), size};
    for (size_t i = 0; i < size; i++)
        made.bytes[i] = (unsigned char)(words[i / 4] >> i % 4 * 8);
    mend_checksum(made);
    return made;
}

static void version_1_is_pinned(void **state)
{
    (void)state;
    static const uint32_t WORDS[] = {VERSION_1(0)};
    assert_int_equal(tn_hash("foobar", 6), 0xbf9cf968); /* a published test vector of FNV-1a */
    const file pinned = from_words(WORDS, sizeof WORDS);
    tn_plan *plan = NULL;
    assert_ok(tn_plan_load(pinned.bytes, pinned.size, &plan, &last_error));
    const tn_port_info *input = tn_plan_input(plan, 0);
    assert_string_equal(input->name, "from");
    assert_true(input->type == TN_INT32 && input->scale == 0.5f && input->zero_point == 3);
    assert_int_equal(((const int32_t *)plan->inputs[0].fixed_data)[1], 12);
    assert_int_equal(((const uint16_t *)plan->textures[2].data)[1], 0x4000);
    assert_int_equal(plan->programs[0].uniforms[0].components, 3);
    assert_true(plan->draws[0].textures[0] == 2 && plan->draws[0].values[0].i[2] == 9);
    const tn_pass_info *pass = tn_plan_pass(plan, 0);
    assert_string_equal(pass->blend_reason, "why?");
    assert_true(pass->macs == 0x100000005 && pass->bytes_read == 24 && pass->bytes_written == 16);
    assert_int_equal(tn_plan_node(plan, 0)->status, TN_NODE_EXECUTED);

    /* It has no work and no budget, so its draws are bounded by an estimate and by the device. */
    assert_true(plan->draws[0].work == INT32_MAX && plan->draw_budget == 0);

    plan->draws[0].work = 77;
    plan->draw_budget = 0x200000003;
    const file saved = save_and_destroy(plan);
    assert_int_equal(saved.bytes[8], 3);
    assert_ok(tn_plan_load(saved.bytes, saved.size, &plan, &last_error));
    assert_true(plan->info.work == 77 && plan->draw_budget == 0x200000003);
    tn_plan_destroy(plan);
    free(saved.bytes);
    free(pinned.bytes);
}

static void later_fields_are_skipped_and_later_versions_refused(void **state)
{
    (void)state;
    static const uint32_t WORDS[] = {VERSION_1(0, 123, 456)};
    const file grown = from_words(WORDS, sizeof WORDS);
    tn_plan *plan = NULL;
    assert_ok(tn_plan_load(grown.bytes, grown.size, &plan, &last_error));
    tn_plan_destroy(plan);
    grown.bytes[8] = 4;
    assert_status(tn_plan_load(grown.bytes, grown.size, &plan, &last_error), TN_ERROR_UNSUPPORTED,
                  "version 4");
    free(grown.bytes);
}

static void any_cut_or_changed_byte_is_refused(void **state)
{
    (void)state;
    const file saved = save_and_destroy(mixing_plan());
    tn_plan *plan = NULL;
    for (size_t i = 0; i < saved.size; i++) {
        saved.bytes[i] ^= 0x10;
        assert_int_not_equal(tn_plan_load(saved.bytes, saved.size, &plan, NULL), TN_OK);
        saved.bytes[i] ^= 0x10;
        const file cut = {memcpy(malloc(i + 1), saved.bytes, i), i};
        if (i >= 16)
            mend_checksum(cut);
        assert_int_equal(tn_plan_load(cut.bytes, cut.size, &plan, NULL), TN_ERROR_INVALID);
        free(cut.bytes);
    }
    free(saved.bytes);
}

/* Whatever loads must be safe to play: the sanitizers watch the buffers, and GL the rest. */
static void play(const tn_plan *plan, const tn_plan *original)
{
    for (int i = 0; i < plan->info.program_count; i++)
        if (strcmp(tn_plan_shader(plan, i), tn_plan_shader(original, i)) != 0)
            return; /* the shaders are the driver's to check */
    if (plan->info.texture_bytes > 1 << 20)
        return;
    tn_network *network = NULL;
    if (tn_network_create(test_device(), &(tn_network_desc){.plan = plan}, &network, NULL) != TN_OK)
        return;
    float elements[MIXING_COUNT];
    write_mixing_input(network, 1, NULL);
    for (int pass = 0; pass < plan->info.pass_count; pass++) {
        tn_network_run_passes(network, pass, 1, NULL);
        tn_network_read_pass(network, pass, elements, MIXING_COUNT, NULL);
    }
    tn_network_read(network, 0, elements, sizeof elements, NULL);
    tn_network_destroy(network);
}

static void changes_behind_a_right_checksum_are_refused_or_harmless(void **state)
{
    (void)state;
    static const unsigned char CHANGES[] = {0x01, 0x02, 0x80};
    tn_plan *original = mixing_plan();
    const file saved = save(original);
    int refused = 0;
    for (size_t i = 16; i < saved.size; i++)
        for (size_t k = 0; k < sizeof CHANGES; k++) {
            tn_plan *plan = NULL;
            saved.bytes[i] ^= CHANGES[k];
            mend_checksum(saved);
            const tn_status status = tn_plan_load(saved.bytes, saved.size, &plan, NULL);
            saved.bytes[i] ^= CHANGES[k];
            if (status == TN_OK)
                play(plan, original);
            else
                assert_int_equal(status, TN_ERROR_INVALID);
            refused += status != TN_OK;
            tn_plan_destroy(plan);
        }
    assert_true(refused > 1000);
    tn_plan_destroy(original);
    free(saved.bytes);
}

#define ASSERT_REFUSED(change, words)                                                              \
    do {                                                                                           \
        tn_plan *plan = mixing_plan();                                                             \
        (change);                                                                                  \
        const file saved = save_and_destroy(plan);                                                 \
        assert_status(tn_plan_load(saved.bytes, saved.size, &plan, &last_error), TN_ERROR_INVALID, \
                      words);                                                                      \
        free(saved.bytes);                                                                         \
    } while (0)

static void each_broken_rule_is_named(void **state)
{
    (void)state;
    ASSERT_REFUSED(plan->textures[1].layers = 0, "a texture");
    ASSERT_REFUSED(plan->programs[0].source = "void main() {}", "a program");
    ASSERT_REFUSED(plan->draws[1].target = 1, "a draw"); /* which it also reads */
    ASSERT_REFUSED(plan->draws[0].target = 2, "a draw"); /* weights */
    ASSERT_REFUSED(plan->draws[1].layers = 3, "a draw");
    ASSERT_REFUSED(plan->passes[1].first_draw = 2, "a pass");
    ASSERT_REFUSED(plan->passes[1].result.layout.strides[0] = 2, "a pass");
    ASSERT_REFUSED(plan->passes[1].result.layout.width = 1, "a pass");
    ASSERT_REFUSED(plan->passes[1].result.layout.paired = true, "a pass");
    ASSERT_REFUSED(plan->passes[1].result.layout.packed = true, "a pass");
    ASSERT_REFUSED(plan->inputs[0].tensor.layout.paired = true, "an input");
    ASSERT_REFUSED(plan->inputs[0].info.shape.dims[1] = 9, "an input");
    ASSERT_REFUSED(plan->outputs[0].tensor.texture = 0, "never written");
    ASSERT_REFUSED(plan->nodes[0].pass = -1, "a node");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_plan_runs_and_saves_the_same),
        cmocka_unit_test(a_buffer_too_small_is_left_alone),
        cmocka_unit_test(version_1_is_pinned),
        cmocka_unit_test(later_fields_are_skipped_and_later_versions_refused),
        cmocka_unit_test(any_cut_or_changed_byte_is_refused),
        cmocka_unit_test(changes_behind_a_right_checksum_are_refused_or_harmless),
        cmocka_unit_test(each_broken_rule_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
