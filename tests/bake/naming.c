#include "bake/rules.h"
#include "base/numbers.h"
#include "support/test.h"

#include <string.h>

enum { COLOUR = TXF_BAKE_COLOUR, DATA, NORMAL, SINGLE, PACKED };

typedef struct example {
    const char *name;
    uint32_t role;
} example;

static txfi_materials materials_of(const example *examples, size_t count)
{
    txfi_materials materials = {0};
    for (size_t i = 0; i < count; i++)
        assert_true(txfi_materials_add(&materials, &(txf_allocator){0}, examples[i].name));
    txfi_materials_settle(&materials);
    return materials;
}

static void exporters_names_give_their_roles(void **state)
{
    (void)state;
    static const example examples[] = {
        {"Rock020_1K-JPG_Color.jpg", COLOUR},
        {"Rock020_1K-JPG_NormalGL.jpg", NORMAL},
        {"Rock020_1K-JPG_AmbientOcclusion.jpg", SINGLE},
        {"Rock020_1K-JPG_Opacity.jpg", SINGLE},
        {"a/rusty_metal_02_diff_4k.jpg", COLOUR},
        {"a/rusty_metal_02_nor_gl_4k.exr", NORMAL},
        {"a/rusty_metal_02_arm_4k.jpg", DATA},
        {"a/rusty_metal_02_rough_4k.jpg", SINGLE},
        {"a/rusty_metal_02_col_1_4k.jpg", COLOUR},
        {"Gun_Base_Color.png", COLOUR},
        {"Gun_Normal_OpenGL.png", NORMAL},
        {"Gun_Mixed_AO.png", SINGLE},
        {"Gun_Height.1001.png", SINGLE},
        {"Gun_MetallicSmoothness.png", DATA},
        {"Gun_MaskMap.png", DATA},
        {"table_diff_1k.jpg", COLOUR},
        {"table_rough_1k.png", SINGLE},
        {"T_Door_D.tga", COLOUR},
        {"T_Door_N.tga", NORMAL},
        {"T_Door_ORM.tga", DATA},
        {"T_Door_R.tga", SINGLE},
        {"Box_baseColor.png", COLOUR},
        {"Box_occlusionRoughnessMetallic.png", DATA},
        {"Box_normal.png", NORMAL},
        {"Box_metallic_roughness.png", DATA},
        {"steel/albedo.jpg", COLOUR},
        {"steel/height.jpg", SINGLE},
        {"CrateAlbedo.png", COLOUR},
        {"CrateNormal.png", NORMAL},
        {"CrateAO.png", SINGLE},
        {"ground_alb_ht.png", PACKED},
        {"ground_nrm_rgh.png", DATA},
    };
    txfi_materials materials = materials_of(examples, TXFI_COUNT(examples));
    for (size_t i = 0; i < TXFI_COUNT(examples); i++) {
        txfi_intent intent = txfi_intent_of_name(&materials, examples[i].name);
        if (intent.first.role != examples[i].role || intent.first.wrap != TXF_TEXTURE_WRAP ||
            intent.expected & (TXFI_EXPECT_SQUARE | TXFI_EXPECT_UNIT))
            fail_msg("%s is taken as role %u, if it shows %u", examples[i].name, intent.first.role, intent.expected);
    }
    txfi_materials_free(&materials, &(txf_allocator){0});
}

// A role here is one that the pixels must bear out.
static void photographs_stay_colour(void **state)
{
    (void)state;
    static const example examples[] = {
        {"heavy_metal.jpg", COLOUR},
        {"sea rough.jpg", COLOUR},
        {"broken-arm.png", COLOUR},
        {"IMG_0042_r.jpg", COLOUR},
        {"IMG_0042_d.jpg", COLOUR},
        {"T_Rex_arm.jpg", COLOUR},
        {"normal/beach.jpg", COLOUR},
        {"normal_day.jpg", COLOUR},
        {"abnormal.jpg", COLOUR},
        {"farm.jpg", COLOUR},
        {"Storm.jpg", COLOUR},
        {"face_mask.jpg", COLOUR},
        {"face_color.jpg", COLOUR},
        {"Bilbao.jpg", COLOUR},
        {"2024.jpg", COLOUR},
        {".png", COLOUR},
        {"_", COLOUR},
        {"the new normal.jpg", NORMAL},
        {"10153_8842_n.jpg", NORMAL},
        {"robot_arm_4k.jpg", COLOUR},
        {"heavy_metal_4k.jpg", SINGLE},
    };
    txfi_materials materials = materials_of(examples, TXFI_COUNT(examples));
    for (size_t i = 0; i < TXFI_COUNT(examples); i++) {
        txfi_intent intent = txfi_intent_of_name(&materials, examples[i].name);
        assert_int_equal(intent.first.role, examples[i].role);
        txfi_treatment last =
            intent.expected & (TXFI_EXPECT_SQUARE | TXFI_EXPECT_UNIT) ? intent.otherwise : intent.first;
        if (last.role != COLOUR || last.wrap != 0)
            fail_msg("%s is taken as a map", examples[i].name);
    }
    txfi_materials_free(&materials, &(txf_allocator){0});
}

static void count_message(void *user, txf_message id, const char *text)
{
    (void)id;
    assert_non_null(strstr(text, "list:9: \"gone.png\""));
    ++*(int *)user;
}

static void the_closest_rule_wins(void **state)
{
    (void)state;
    static const txf_bake_rule given[] = {
        {.match = "ui/tile[1].png", .role = TXF_BAKE_SINGLE},
        {.match = "ui/", .role = TXF_BAKE_COLOUR, .cutoff = TXF_BAKE_NO_CUTOFF},
        {.match = "*.png", .role = TXF_BAKE_PACKED, .wrap = TXF_BAKE_REPEAT_V},
        {.match = "*_nrm.*", .wrap = TXF_BAKE_CLAMP, .cutoff = 0.75F},
        {.match = "caf\xc3\xa9\xc2\xa0wall.jpg", .role = TXF_BAKE_NORMAL},
        {.match = "gone.png", .origin = "list:9"},
    };
    static const struct {
        const char *name;
        txfi_treatment wanted;
    } cases[] = {
        {"ui/tile[1].png", {SINGLE, TXF_TEXTURE_WRAP_V, 0}},
        {"ui/a.png", {COLOUR, TXF_TEXTURE_WRAP_V, 0}},
        {"b/a_nrm.png", {PACKED, 0, 0.75F}},
        {"a_nrm.jpg", {NORMAL, 0, 0.75F}},
        {"a.jpg", {DATA, 0, 0.25F}},
        {"cafe\xcc\x81 wall.jpg", {NORMAL, 0, 0}},
    };
    int messages = 0;
    txf_bake_desc desc = {.rules = given,
                          .rule_count = TXFI_COUNT(given),
                          .linear = true,
                          .cutoff = 0.25F,
                          .log = {count_message, &messages}};
    txfi_rules rules;
    assert_int_equal(txfi_rules_init(&rules, &desc), TXF_OK);
    for (size_t i = 0; i < TXFI_COUNT(cases); i++) {
        txfi_intent intent = txfi_rules_intent(&rules, &(txfi_materials){0}, cases[i].name);
        assert_memory_equal(&intent.first, &cases[i].wanted, sizeof intent.first);
    }
    txfi_rules_report(&rules);
    assert_int_equal(messages, 1);
    txfi_rules_finish(&rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exporters_names_give_their_roles),
        cmocka_unit_test(photographs_stay_colour),
        cmocka_unit_test(the_closest_rule_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
