// BC6H, in its four modes of one line. The format interpolates the bits of half floats, so the line is fitted to
// those, and errors come out relative to brightness.
#include "base/numbers.h"
#include "pixels/decode.h"
#include "pixels/encode.h"

#include <math.h>
#include <string.h>

typedef struct mode {
    uint32_t number, end_bits, delta_bits;
} mode;

// From the finest ends, which must lie closest together. The last stores both whole.
static const mode modes[] = {{15, 16, 4}, {11, 12, 8}, {7, 11, 9}, {3, 10, 10}};

typedef struct writer {
    uint64_t words[2];
    uint32_t position;
} writer;

static void write_bits(writer *to, uint32_t count, int32_t value)
{
    uint64_t bits = (uint32_t)value & ((1U << count) - 1);
    to->words[to->position / 64] |= bits << to->position % 64;
    if (to->position < 64 && to->position + count > 64)
        to->words[1] |= bits >> (64 - to->position);
    to->position += count;
}

// The value on the scale that the decoder interpolates in.
static float to_scale(float value, bool is_signed)
{
    float size = TXFI_MIN(is_signed ? fabsf(value) : TXFI_MAX(value, 0), 65504);
    uint32_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    float half = size < 0x1p-14F ? size * 0x1p24F : (float)(bits - ((127U - 15) << 23)) * 0x1p-13F;
    // The decoder rounds down, hence the half.
    return is_signed ? copysignf((half + 0.5F) * (32.0F / 31), value) : (half + 0.5F) * (64.0F / 31);
}

static float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// The extent of the texels along their principal axis.
static void fit_line(float texels[16][3], float ends[2][3])
{
    float mean[3] = {0};
    for (int i = 0; i < 16 * 3; i++)
        mean[i % 3] += texels[i / 3][i % 3] / 16;
    float covariance[3][3] = {0};
    float offsets[16][3];
    for (int i = 0; i < 16; i++) {
        for (int c = 0; c < 3; c++)
            offsets[i][c] = texels[i][c] - mean[c];
        for (int c = 0; c < 3 * 3; c++)
            covariance[c / 3][c % 3] += offsets[i][c / 3] * offsets[i][c % 3] * 0x1p-16F;
    }
    int widest = covariance[1][1] > covariance[0][0];
    widest = covariance[2][2] > covariance[widest][widest] ? 2 : widest;
    float axis[3];
    for (int c = 0; c < 3; c++)
        axis[c] = dot(covariance[c], covariance[widest]);
    float per_length = 1 / TXFI_MAX(dot(axis, axis), 1e-30F);
    float reach[2] = {0};
    for (int i = 0; i < 16; i++) {
        float place = dot(offsets[i], axis) * per_length;
        reach[0] = TXFI_MIN(reach[0], place);
        reach[1] = TXFI_MAX(reach[1], place);
    }
    // A line that ran on past every texel in one channel would be much too bright there.
    for (int c = 0; c < 3; c++) {
        float least = texels[0][c], most = least;
        for (int i = 1; i < 16; i++) {
            least = TXFI_MIN(least, texels[i][c]);
            most = TXFI_MAX(most, texels[i][c]);
        }
        for (int e = 0; e < 2; e++)
            ends[e][c] = TXFI_MIN(TXFI_MAX(mean[c] + reach[e] * axis[c], least), most);
    }
}

// False if the ends are too far apart for the mode, in either order.
static bool round_ends(float ends[2][3], mode in, bool is_signed, int32_t rounded[2][3])
{
    bool fits = true;
    int32_t most = (1 << (in.end_bits - is_signed)) - 1;
    for (int c = 0; c < 3; c++) {
        for (int e = 0; e < 2; e++) {
            int32_t size = TXFI_MIN((int32_t)fabsf(ends[e][c]) >> (16 - in.end_bits), most);
            rounded[e][c] = ends[e][c] < 0 ? -size : size;
        }
        int32_t delta = rounded[1][c] - rounded[0][c];
        fits &= TXFI_MAX(delta, -delta) < 1 << (in.delta_bits - 1);
    }
    return fits || in.delta_bits == in.end_bits;
}

static void choose_indices(float texels[16][3], int32_t ends[2][3], mode in, bool is_signed, int32_t indices[16])
{
    float first[3], along[3];
    for (int c = 0; c < 3; c++) {
        first[c] = (float)txfi_bc6h_widen(ends[0][c], in.end_bits, is_signed);
        along[c] = (float)txfi_bc6h_widen(ends[1][c], in.end_bits, is_signed) - first[c];
    }
    float scale = 15 / TXFI_MAX(dot(along, along), 1);
    for (int i = 0; i < 16; i++) {
        float offset[3] = {texels[i][0] - first[0], texels[i][1] - first[1], texels[i][2] - first[2]};
        float step = dot(offset, along) * scale + 0.5F;
        indices[i] = (int32_t)TXFI_MIN(TXFI_MAX(step, 0), 15);
    }
}

void txfi_encode_bc6h(const txfi_light texels[16], bool is_signed, uint8_t *block)
{
    float scaled[16][3];
    for (int i = 0; i < 16 * 3; i++)
        scaled[i / 3][i % 3] = to_scale(texels[i / 3].channels[i % 3], is_signed);
    float line[2][3];
    fit_line(scaled, line);
    int32_t ends[2][3];
    const mode *in = modes;
    while (!round_ends(line, *in, is_signed, ends))
        in++;
    int32_t indices[16];
    choose_indices(scaled, ends, *in, is_signed, indices);

    // The first index has no room for its top bit, so the line may have to run the other way.
    bool turned = indices[0] > 7;
    const int32_t *first = ends[turned], *last = ends[!turned];
    writer to = {0};
    write_bits(&to, 5, (int32_t)in->number);
    for (int c = 0; c < 3; c++)
        write_bits(&to, 10, first[c]);
    for (int c = 0; c < 3; c++) {
        write_bits(&to, in->delta_bits, in->delta_bits < in->end_bits ? last[c] - first[c] : last[c]);
        for (uint32_t bit = in->end_bits; bit-- > 10;)
            write_bits(&to, 1, first[c] >> bit);
    }
    for (int i = 0; i < 16; i++)
        write_bits(&to, i == 0 ? 3 : 4, turned ? 15 - indices[i] : indices[i]);
    memcpy(block, to.words, sizeof to.words);
}
