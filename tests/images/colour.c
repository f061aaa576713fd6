// Profiles and the like are honoured once, at every level.
#include "base/numbers.h"
#include "images/files.h"

#include <lcms2.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include <jpeglib.h>

static const double p3_xy[8] = {0.3127, 0.3290, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06};

static test_bytes save(cmsHPROFILE profile)
{
    cmsUInt32Number size = 0;
    assert_true(cmsSaveProfileToMem(profile, NULL, &size));
    test_bytes saved = {malloc(size), size};
    assert_true(cmsSaveProfileToMem(profile, saved.bytes, &size));
    cmsCloseProfile(profile);
    return saved;
}

// A `gamma` of 0 gives Display P3.
static test_bytes p3_profile(double gamma)
{
    const double *xy = p3_xy, srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    cmsToneCurve *curve = gamma > 0 ? cmsBuildGamma(NULL, gamma) : cmsBuildParametricToneCurve(NULL, 4, srgb);
    cmsCIExyYTRIPLE primaries = {{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    cmsHPROFILE profile =
        cmsCreateRGBProfile(&(cmsCIExyY){xy[0], xy[1], 1}, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return save(profile);
}

static test_image flat(uint32_t side, uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha)
{
    test_image image = test_image_blank(side, side);
    for (size_t i = 0; i < (size_t)side * side; i++)
        memcpy(image.rgba + 4 * i, (uint8_t[]){red, green, blue, alpha}, 4);
    return image;
}

static void assert_flat(test_texture texture, uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha, int within)
{
    for (uint32_t level = 0; level < 4; level++) {
        test_image got = test_texture_level(&texture, level), wanted = flat(got.width, red, green, blue, alpha);
        if (test_image_distance(got, wanted) > within)
            fail_msg("level %u is %d %d %d %d", level, got.rgba[0], got.rgba[1], got.rgba[2], got.rgba[3]);
        free(got.rgba);
        free(wanted.rgba);
    }
}

static void test_display_p3(void **state)
{
    test_image image = flat(301, 200, 100, 50, 255);
    test_bytes profile = p3_profile(0), jpeg = test_jpeg_write(image, (jpeg_coding){.quality = 100});
    test_jpeg_add_profile(&jpeg, profile);
    assert_flat(test_folder_add(*state, jpeg), 215, 93, 31, 255, 2);
    const test_png kinds[] = {{.type = PNG_COLOR_TYPE_RGB, .profile = profile},
                              {.type = PNG_COLOR_TYPE_RGBA, .depth = 16, .profile = profile},
                              {.type = PNG_COLOR_TYPE_RGB, .gamma = 1 / 2.2, .xy = p3_xy}};
    for (size_t i = 0; i < TXFI_COUNT(kinds); i++)
        assert_flat(test_folder_add(*state, test_png_write(image, kinds[i])), 215, 93, 31, 255, 1);

    test_texture data = test_folder_add(*state, test_png_write(image, kinds[0]));
    data.desc.planes[0].format = TXF_FORMAT_RGBA8;
    assert_flat(data, 200, 100, 50, 255, 0);
    free(profile.bytes);
    free(image.rgba);
}

// More profiles than are kept, and then the first ones again.
static void test_many_profiles_agree_with_lcms(void **state)
{
    uint64_t seed = 1;
    test_image image = test_image_random(&seed, 60, 40, false), wanted = test_image_random(&seed, 60, 40, false);
    for (int round = 0; round < 30; round++) {
        test_bytes profile = p3_profile(1.6 + round % 24 * 0.04);
        cmsHPROFILE from = cmsOpenProfileFromMem(profile.bytes, (cmsUInt32Number)profile.size);
        cmsHPROFILE to = cmsCreate_sRGBProfile();
        cmsHTRANSFORM transform =
            cmsCreateTransform(from, TYPE_RGBA_8, to, TYPE_RGBA_8, INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
        cmsDoTransform(transform, image.rgba, wanted.rgba, image.width * image.height);
        cmsDeleteTransform(transform);
        cmsCloseProfile(from);
        cmsCloseProfile(to);
        test_png options = {.type = PNG_COLOR_TYPE_RGB, .depth = round % 2 ? 16 : 8, .profile = profile};
        test_texture texture = test_folder_add(*state, test_png_write(image, options));
        test_image got = test_texture_level(&texture, 0);
        assert_in_range(test_image_distance(got, wanted), 0, 1);
        free(got.rgba);
        free(profile.bytes);
    }
    free(image.rgba);
    free(wanted.rgba);
}

static void test_srgb_and_useless_profiles_change_nothing(void **state)
{
    test_image image = test_photo(100, 70, 1);
    test_texture plain = test_folder_add(*state, test_jpeg_write(image, (jpeg_coding){0}));
    test_image wanted = test_texture_level(&plain, 0);
    test_bytes profiles[] = {save(cmsCreate_sRGBProfile()), save(cmsCreateLab4Profile(NULL)), p3_profile(0)};
    profiles[2].size = 100;
    for (size_t i = 0; i < TXFI_COUNT(profiles); i++) {
        test_bytes file = test_jpeg_write(image, (jpeg_coding){0});
        test_jpeg_add_profile(&file, profiles[i]);
        test_texture texture = test_folder_add(*state, file);
        test_image got = test_texture_level(&texture, 0);
        assert_int_equal(test_image_distance(got, wanted), 0);
        free(got.rgba);
        free(profiles[i].bytes);
    }
    free(image.rgba);
    free(wanted.rgba);
}

static void test_curves(void **state)
{
    test_image image = flat(64, 55, 55, 55, 51);
    cmsToneCurve *curve = cmsBuildGamma(NULL, 1);
    test_bytes linear = save(cmsCreateGrayProfile(cmsD50_xyY(), curve));
    cmsFreeToneCurve(curve);
    // 55 parts of light in 255 are 128 in sRGB, and a fifth of that is 59.
    assert_flat(test_folder_add(*state, test_png_write(image, (test_png){.gamma = 1})), 128, 128, 128, 255, 0);
    assert_flat(test_folder_add(*state, test_png_write(image, (test_png){.profile = linear})), 128, 128, 128, 255, 0);
    test_png deep = {.type = PNG_COLOR_TYPE_GRAY_ALPHA, .depth = 16, .gamma = 1};
    assert_flat(test_folder_add(*state, test_png_write(image, deep)), 59, 59, 59, 51, 0);
    assert_flat(test_folder_add(*state, test_png_write(image, (test_png){.gamma = 0.45455})), 55, 55, 55, 255, 0);
    free(linear.bytes);
    free(image.rgba);
}

static test_bytes write_inks(test_image inks, J_COLOR_SPACE space, bool adobe)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = inks.width;
    jpeg.image_height = inks.height;
    jpeg.input_components = 4;
    jpeg.in_color_space = JCS_CMYK;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg_set_colorspace(&jpeg, space);
    jpeg.write_Adobe_marker = adobe;
    jpeg_start_compress(&jpeg, TRUE);
    while (jpeg.next_scanline < inks.height)
        jpeg_write_scanlines(&jpeg, &(uint8_t *){test_texel(inks, 0, jpeg.next_scanline)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(inks.rgba);
    return (test_bytes){bytes, size};
}

// A press whose every ink is black.
static cmsInt32Number sample_press(const cmsUInt16Number inks[], cmsUInt16Number out[], void *unused)
{
    (void)unused;
    bool inked = inks[0] | inks[1] | inks[2] | inks[3];
    cmsFloat2LabEncoded(out, &(cmsCIELab){inked ? 0 : 100, 0, 0});
    return TRUE;
}

static test_bytes press_profile(void)
{
    cmsHPROFILE profile = cmsCreateProfilePlaceholder(NULL);
    cmsSetProfileVersion(profile, 4.3);
    cmsSetDeviceClass(profile, cmsSigInputClass);
    cmsSetColorSpace(profile, cmsSigCmykData);
    cmsSetPCS(profile, cmsSigLabData);
    cmsStage *table = cmsStageAllocCLut16bit(NULL, 2, 4, 3, NULL);
    cmsStageSampleCLut16bit(table, sample_press, NULL, 0);
    cmsPipeline *pipeline = cmsPipelineAlloc(NULL, 4, 3);
    cmsPipelineInsertStage(pipeline, cmsAT_END, cmsStageAllocToneCurves(NULL, 4, NULL));
    cmsPipelineInsertStage(pipeline, cmsAT_END, table);
    cmsPipelineInsertStage(pipeline, cmsAT_END, cmsStageAllocToneCurves(NULL, 3, NULL));
    assert_true(cmsWriteTag(profile, cmsSigAToB0Tag, pipeline));
    cmsPipelineFree(pipeline);
    return save(profile);
}

// A grey card, as a screenshot of high dynamic range holds it.
static void test_png_in_pq(void **state)
{
    enum { AFTER_HEADER = 33 };
    uint8_t chunk[16] = {0, 0, 0, 4, 'c', 'I', 'C', 'P', 9, 16, 0, 1};
    png_save_uint_32(chunk + 12, (png_uint_32)crc32(0, chunk + 4, 8));
    test_image image = flat(40, 97, 97, 97, 255);
    for (int depth = 8; depth <= 16; depth += 8) {
        test_bytes plain = test_png_write(image, (test_png){.type = PNG_COLOR_TYPE_RGB, .depth = depth});
        test_bytes file = {malloc(plain.size + sizeof chunk), plain.size + sizeof chunk};
        memcpy(mempcpy(mempcpy(file.bytes, plain.bytes, AFTER_HEADER), chunk, sizeof chunk), plain.bytes + AFTER_HEADER,
               plain.size - AFTER_HEADER);
        free(plain.bytes);
        assert_flat(test_folder_add(*state, file), 100, 100, 100, 255, 1);
    }
    free(image.rgba);
}

static void test_inks(void **state)
{
    // Full cyan and a fifth of black. Adobe's files hold the negative.
    assert_flat(test_folder_add(*state, write_inks(flat(300, 0, 255, 255, 204), JCS_CMYK, true)), 0, 204, 204, 255, 1);
    assert_flat(test_folder_add(*state, write_inks(flat(300, 0, 255, 255, 204), JCS_YCCK, true)), 0, 204, 204, 255, 1);
    assert_flat(test_folder_add(*state, write_inks(flat(300, 255, 0, 0, 51), JCS_CMYK, false)), 0, 204, 204, 255, 1);

    test_bytes profile = press_profile();
    for (int shade = 0; shade <= 255; shade += 255) {
        uint8_t value = (uint8_t)shade;
        test_bytes file = write_inks(flat(300, value, 255, 255, 255), JCS_CMYK, true);
        test_jpeg_add_profile(&file, profile);
        assert_flat(test_folder_add(*state, file), value, value, value, 255, 1);
    }
    free(profile.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(test_display_p3),
        FOLDER_TEST(test_many_profiles_agree_with_lcms),
        FOLDER_TEST(test_srgb_and_useless_profiles_change_nothing),
        FOLDER_TEST(test_curves),
        FOLDER_TEST(test_png_in_pq),
        FOLDER_TEST(test_inks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
