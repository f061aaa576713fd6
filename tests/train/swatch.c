#include "swatch.h"

#include "base/numbers.h"
#include "material/train/fit.h"

#include <math.h>
#include <stdlib.h>

static void *zeroed(size_t count, size_t size)
{
    void *memory = count > 0 && size > 0 ? calloc(count, size) : NULL;
    if (!memory)
        abort();
    return memory;
}

swatch swatch_create(uint32_t width, uint32_t height, uint32_t channels)
{
    swatch made = {.desc = {.width = width, .height = height, .channel_count = channels, .bits = 8, .wrap = true}};
    for (uint32_t c = 0; c < channels; c++) {
        made.desc.channels[c] = (txfi_train_channel){.semantic = TXF_SEMANTIC_MASK, .component = c};
        for (uint32_t level = 0; level < TXF_MAX_LEVELS; level++) {
            made.levels[c][level] =
                zeroed((size_t)txf_level_size(width, level) * txf_level_size(height, level), sizeof(uint16_t));
            made.desc.channels[c].levels[level] = made.levels[c][level];
        }
    }
    return made;
}

void swatch_destroy(swatch *sample)
{
    for (uint32_t i = 0; i < TXF_MAX_CHANNELS * TXF_MAX_LEVELS; i++)
        free(sample->levels[i / TXF_MAX_LEVELS][i % TXF_MAX_LEVELS]);
}

double swatch_read(const swatch *sample, uint32_t channel, uint32_t level, double u, double v)
{
    const txfi_train_desc *desc = &sample->desc;
    uint32_t width = txf_level_size(desc->width, level), height = txf_level_size(desc->height, level);
    double x = u * width - 0.5, y = v * height - 0.5, left = floor(x), top = floor(y), sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        size_t row = txfi_fit_address((int64_t)top + corner / 2, height, desc->wrap);
        size_t column = txfi_fit_address((int64_t)left + corner % 2, width, desc->wrap);
        sum += sample->levels[channel][level][row * width + column] * (corner % 2 ? x - left : 1 - (x - left)) *
               (corner / 2 ? y - top : 1 - (y - top));
    }
    return sum;
}

void swatch_reduce(swatch *sample)
{
    const txfi_train_desc *desc = &sample->desc;
    for (uint32_t level = 1; level < txf_full_level_count(desc->width, desc->height); level++) {
        uint32_t width = txf_level_size(desc->width, level), height = txf_level_size(desc->height, level);
        for (uint32_t c = 0; c < desc->channel_count; c++) {
            for (uint32_t y = 0; y < height; y++) {
                for (uint32_t x = 0; x < width; x++)
                    sample->levels[c][level][y * width + x] =
                        (uint16_t)lrint(swatch_read(sample, c, level - 1, (x + 0.5) / width, (y + 0.5) / height));
            }
        }
    }
}

// Octaves of value noise, of about unit variance.
static float *make_field(uint32_t width, uint32_t height, float grain, uint64_t *random)
{
    float *field = zeroed((size_t)width * height, sizeof *field), strength = 4 * sqrtf(1 - grain * grain);
    for (uint32_t level = 5; level-- > 0;) {
        swatch octave = swatch_create(txf_level_size(width, level), txf_level_size(height, level), 1);
        for (uint32_t i = 0; i < octave.desc.width * octave.desc.height; i++)
            octave.levels[0][0][i] = (uint16_t)txfi_fit_random(random);
        for (uint32_t y = 0; y < height; y++) {
            for (uint32_t x = 0; x < width; x++)
                field[y * width + x] +=
                    strength *
                    (float)(swatch_read(&octave, 0, 0, (x + 0.5) / width, (y + 0.5) / height) / UINT16_MAX - 0.5);
        }
        swatch_destroy(&octave);
        strength *= grain;
    }
    return field;
}

swatch swatch_generate(uint32_t width, uint32_t height, uint32_t channels, float grain, uint64_t seed)
{
    swatch made = swatch_create(width, height, channels);
    float *pattern = make_field(width, height, grain, &seed), *relief = make_field(width, height, grain, &seed);
    for (uint32_t c = 0; c < channels; c++) {
        float *own = make_field(width, height, grain / 2, &seed);
        for (uint32_t i = 0; i < width * height; i++) {
            uint32_t x = i % width, y = i / width, right = (x + 1) % width, below = (y + 1) % height;
            float rising = relief[below * width + right] - relief[i];
            float falling = relief[y * width + right] - relief[below * width + x];
            float patch = tanhf(2 * pattern[i]), ridge = fabsf(pattern[i]) - 0.8F;
            const float mixes[] = {0.3F * patch,
                                   0.15F * patch + 0.1F * ridge,
                                   -0.15F * ridge,
                                   0.15F * (rising + falling),
                                   0.15F * (rising - falling),
                                   -0.2F * patch,
                                   0.12F * relief[i]};
            float value = 0.5F + (c < TXFI_COUNT(mixes) ? mixes[c] + 0.01F * own[i] : 0.1F * own[i]);
            made.levels[c][0][i] = (uint16_t)lrintf(fminf(fmaxf(value, 0), 1) * UINT16_MAX);
        }
        free(own);
    }
    free(pattern);
    free(relief);
    swatch_reduce(&made);
    return made;
}

void swatch_errors(const swatch *sample, const txf_material *material, swatch_view view, double *out)
{
    const txfi_train_desc *desc = &sample->desc;
    uint32_t width = txf_level_size(desc->width, view.level), height = txf_level_size(desc->height, view.level);
    const uint32_t channels = desc->channel_count;
    float(*uv)[2] = zeroed(width, sizeof *uv), *got = zeroed(width, desc->channel_count * sizeof *got);
    txf_batch batch = {.material = material, .program = TXF_BATCH_CHANNELS, .lod = (float)view.level + view.coarser};
    for (uint32_t c = 0; c < channels; c++)
        out[c] = 0;
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            uv[x][0] = ((float)x + 0.5F + view.shift) / (float)width;
            uv[x][1] = ((float)y + 0.5F + view.shift) / (float)height;
        }
        txf_batch_points(&batch, (float *)uv, NULL, width, got);
        for (uint32_t i = 0; i < width * channels; i++) {
            uint32_t x = i % width, c = i / width;
            float value = got[x * channels + c];
            double u = (double)uv[x][0], v = (double)uv[x][1], wanted = sample->levels[c][view.level][y * width + x];
            if (view.shift != 0)
                wanted = swatch_read(sample, c, view.level, u, v);
            if (view.coarser > 0)
                wanted += (swatch_read(sample, c, view.level + 1, u, v) - wanted) * (double)view.coarser;
            double error = (double)(view.bytes ? rintf(value * 255) / 255 : value) - wanted / UINT16_MAX;
            out[c] += error * error / width / height;
        }
    }
    free(uv);
    free(got);
}

double swatch_psnr(const swatch *sample, const txf_material *material, swatch_view view)
{
    double errors[TXF_MAX_CHANNELS] = {0}, sum = 1e-12;
    swatch_errors(sample, material, view, errors);
    for (uint32_t c = 0; c < sample->desc.channel_count; c++)
        sum += errors[c] / sample->desc.channel_count;
    return -10 * log10(sum);
}
