#include "bake/texels.h"

#include "base/numbers.h"
#include "pixels/filter_kernels.h"

#include <math.h>
#include <stdlib.h>

// What lossy files add to grey.
enum { GREY_TOLERANCE = 4 };

// Channels run from 0 to 1 for -1 to 1. A vector of no length becomes the surface's own.
static void normalise(txfi_light *light, uint32_t width)
{
    for (size_t i = 0; i < width; i++) {
        float *channels = light[i].channels;
        float x = channels[0] - 0.5F, y = channels[1] - 0.5F, z = channels[2] - 0.5F;
        float square = x * x + y * y + z * z;
        if (square < 1e-4F) {
            light[i] = (txfi_light){{0.5F, 0.5F, 1, 1}};
        } else {
            float scale = 0.5F / sqrtf(square);
            light[i] = (txfi_light){{0.5F + x * scale, 0.5F + y * scale, 0.5F + z * scale, 1}};
        }
    }
}

// A map of two channels has nothing in blue.
static void complete_normals(const uint8_t *rgba, uint32_t width, txfi_light *light)
{
    for (size_t i = 0; i < width; i++) {
        if (rgba[4 * i + 2] == 0) {
            float x = light[i].channels[0] - 0.5F, y = light[i].channels[1] - 0.5F;
            light[i].channels[2] = 0.5F + sqrtf(TXFI_MAX(0.25F - x * x - y * y, 0));
        }
    }
}

bool txfi_row_to_light(uint32_t role, const txfi_colour *colour, const uint8_t *rgba, uint32_t width, txfi_light *out)
{
    txfi_alpha alpha = role == TXF_BAKE_COLOUR ? TXFI_ALPHA_STRAIGHT : TXFI_ALPHA_AS_IS;
    if (txfi_texels_opaque(rgba, width))
        alpha = TXFI_ALPHA_OPAQUE;
    TXFI_CORE_KERNEL(txfi_filter, txfi_isa_best())->decode(&colour->palette, alpha, rgba, width, out);
    if (role == TXF_BAKE_NORMAL) {
        complete_normals(rgba, width, out);
        normalise(out, width);
    }
    // Colours outside sRGB are clipped once, so that every level has the light of the first.
    for (size_t i = 0; !colour->plain && i < width; i++)
        for (int c = 0; c < 3; c++)
            out[i].channels[c] =
                TXFI_MIN(TXFI_MAX(out[i].channels[c], 0), role == TXF_BAKE_COLOUR ? out[i].channels[3] : 1);
    return colour->plain && alpha != TXFI_ALPHA_STRAIGHT && role != TXF_BAKE_NORMAL;
}

// sRGB is encoded as if it were multiplied by alpha, which this colour is not.
static void encode_packed(txfi_light *light, uint32_t width, uint8_t *out)
{
    uint8_t alphas[256];
    for (size_t done = 0; done < width; done += sizeof alphas) {
        uint32_t run = (uint32_t)TXFI_MIN(width - done, sizeof alphas);
        for (size_t i = 0; i < run; i++) {
            alphas[i] = (uint8_t)(light[done + i].channels[3] * 255 +
                                  0.5F); // NOLINT(bugprone-incorrect-roundings): it is not negative.
            light[done + i].channels[3] = 1;
        }
        txfi_light_encode(light + done, run, true, out + 4 * done);
        for (size_t i = 0; i < run; i++)
            out[4 * (done + i) + 3] = alphas[i];
    }
}

void txfi_row_to_bytes(uint32_t role, txfi_light *light, uint32_t width, uint8_t *out)
{
    if (role == TXF_BAKE_NORMAL)
        normalise(light, width);
    if (role == TXF_BAKE_PACKED)
        encode_packed(light, width, out);
    else
        txfi_light_encode(light, width, role == TXF_BAKE_COLOUR, out);
}

static bool is_grey(const uint8_t *rgba, uint32_t width)
{
    int most = 0;
    for (const uint8_t *texel = rgba; texel < rgba + (size_t)4 * width; texel += 4)
        most = TXFI_MAX(most, TXFI_MAX(abs(texel[1] - texel[0]), abs(texel[2] - texel[0])));
    return most <= GREY_TOLERANCE;
}

static void count_vectors(txfi_evidence *evidence, const uint8_t *rgba, uint32_t width)
{
    txfi_evidence sum = *evidence;
    for (const uint8_t *texel = rgba; texel < rgba + (size_t)4 * width; texel += 4) {
        int x = 2 * texel[0] - 255, y = 2 * texel[1] - 255, z = 2 * texel[2] - 255, square = x * x + y * y + z * z;
        sum.flat += texel[2] == 0;
        sum.inward += z < -16;
        sum.unit += square > 230 * 230 && square < 280 * 280;
        sum.lean[0] += x;
        sum.lean[1] += y;
    }
    sum.texels += width;
    *evidence = sum;
}

bool txfi_evidence_add(txfi_evidence *evidence, uint32_t expected, const uint8_t *rgba, uint32_t width)
{
    if (expected & TXFI_EXPECT_OUTWARD)
        count_vectors(evidence, rgba, width);
    if (expected & (TXFI_EXPECT_GREY | TXFI_EXPECT_OUTWARD) && !txfi_texels_opaque(rgba, width))
        return false;
    return !(expected & TXFI_EXPECT_GREY) || is_grey(rgba, width);
}

bool txfi_evidence_agrees(const txfi_evidence *evidence, uint32_t expected)
{
    uint64_t texels = evidence->texels, lean = (uint64_t)(llabs(evidence->lean[0]) + llabs(evidence->lean[1]));
    bool outward = evidence->inward <= texels / 20;
    if (expected & TXFI_EXPECT_UNIT)
        return outward && evidence->unit >= texels - texels / 10 && lean <= 48 * texels;
    return outward || evidence->flat == texels;
}
