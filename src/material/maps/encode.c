// From targets to a material, through either encoder.
#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "material/maps/roles.h"
#include "material/maps/targets.h"
#include "material/train/train.h"

#define DEFAULT_BITS 8.0F
#define STEP_BITS 0.25F
// About what training gains on a fast fit, in dB, until a trained encode shows how much.
#define USUAL_LEAD 2.0F

enum { STEPS = 57, USUAL_TRAININGS = 3 };

typedef struct encoder {
    const txf_targets *targets;
    const txf_encoding *encoding;
    txf_progress progress;
    float done, share; // Of the whole: before the fit in hand, and of that fit.
} encoder;

// Makes one that owns what the trained one has, and the targets' maps. Destroys the trained one.
static txf_result finish(const txf_targets *targets, txf_material *made, txf_material **out)
{
    txf_material whole = *made;
    whole.width = targets->info.width;
    whole.height = targets->info.height;
    whole.maps = targets->maps;
    whole.map_count = targets->map_count;
    whole.factors.cutoff = targets->info.cutoff;
    for (int c = 0; c < 3; c++)
        whole.factors.emissive[c] *= targets->emissive_scale;
    txf_result result = txf_material_copy(&whole, false, &targets->shop.allocator, out);
    txf_material_destroy(made);
    return result;
}

static bool pass_progress(void *user, float done)
{
    const encoder *self = user;
    return !self->progress.report || self->progress.report(self->progress.user, self->done + self->share * done);
}

static txf_result fit(encoder *self, float bits, bool fast, txf_material **out)
{
    const txf_targets *targets = self->targets;
    txfi_train_desc desc = {
        .width = targets->info.width,
        .height = targets->info.height,
        .channel_count = targets->info.channel_count,
        .bits = bits,
        .fast = fast,
        .wrap = targets->wrap,
        .seed = self->encoding->seed,
        .threads = targets->shop.threads == TXF_NONE ? 1 : targets->shop.threads,
        .progress = pass_progress,
        .user = self,
        .allocator = targets->shop.allocator,
    };
    for (uint32_t i = 0; i < desc.channel_count; i++) {
        const txfi_target *from = &targets->channels[i];
        desc.channels[i] = (txfi_train_channel){
            .semantic = (txf_semantic)from->channel.semantic,
            .component = from->channel.component,
            .weight = self->encoding->weights[txf_map_role_part(from->role)],
            .cutoff = from->role == TXF_MAP_OPACITY ? targets->info.cutoff : 0,
        };
        for (uint32_t level = 0; level < targets->info.level_count; level++)
            desc.channels[i].levels[level] = from->levels[level];
    }
    txf_result result = txfi_train(&desc, out);
    self->done += self->share;
    return result;
}

// The search for the smallest size that reaches a PSNR. Sizes are counted in steps from the least.
typedef struct search {
    encoder *coder;
    float wanted, most_bits;
    float fast_psnr[STEPS]; // 0 until it is known.
    int32_t fails, passes;  // The greatest step known to fall short, and the least known not to.
    float best_psnr;
    txf_material *best; // That of `passes`.
} search;

// `fits_left` is a guess, for the progress. Keeps the material if it is the best so far.
static txf_result try_step(search *self, int32_t step, bool fast, float fits_left, float *psnr)
{
    encoder *coder = self->coder;
    bool counts = fast == coder->encoding->fast;
    coder->share = counts ? (1 - coder->done) / TXFI_MAX(fits_left, 2) : 0;
    txf_material *made = NULL;
    txf_result result =
        fit(coder, TXFI_MIN(TXF_MATERIAL_LEAST_BITS + STEP_BITS * (float)step, self->most_bits), fast, &made);
    if (result == TXF_OK)
        result = txfi_targets_psnr(coder->targets, made, psnr);
    if (result == TXF_OK && counts && *psnr >= self->wanted) {
        txf_material *earlier = self->best;
        self->best = made;
        self->passes = step;
        made = earlier;
    } else if (result == TXF_OK && counts) {
        self->fails = step;
        self->best_psnr = *psnr;
    }
    txf_material_destroy(made);
    return result;
}

static txf_result learn_fast(search *self, int32_t step)
{
    float fits_left = (float)txfi_log2((uint32_t)(self->passes - self->fails)) + 1;
    return self->fast_psnr[step] > 0 ? TXF_OK : try_step(self, step, true, fits_left, &self->fast_psnr[step]);
}

// The least step, among those still in doubt, at which a fast fit reaches `psnr`; or else the greatest.
static txf_result bisect_fast(search *self, float psnr, int32_t *step)
{
    int32_t low = self->fails, high = self->passes, last = self->passes - 1;
    txf_result result = TXF_OK;
    while (high - low > 1 && result == TXF_OK) {
        int32_t middle = (low + high) / 2;
        result = learn_fast(self, middle);
        *(self->fast_psnr[middle] >= psnr ? &high : &low) = middle;
    }
    *step = TXFI_MIN(high, last);
    return result;
}

// Training is slow, so fast fits say where to try it, and each try corrects their word.
static txf_result close_in(search *self)
{
    float lead = self->coder->encoding->fast ? 0 : USUAL_LEAD;
    txf_result result = TXF_OK;
    for (int tries = 0; self->passes - self->fails > 1 && result == TXF_OK; tries++) {
        int32_t step = (self->fails + self->passes) / 2;
        if (tries <= USUAL_TRAININGS)
            result = bisect_fast(self, self->wanted - lead, &step);
        if (result != TXF_OK || self->coder->encoding->fast)
            break;
        float psnr = 0;
        result = try_step(self, step, false, (float)(USUAL_TRAININGS - tries), &psnr);
        lead = psnr - self->fast_psnr[step];
    }
    return result;
}

static txf_result fit_to_psnr(encoder *coder, float most_bits, txf_material **out)
{
    search self = {coder, coder->encoding->psnr, most_bits, .fails = -1};
    self.passes = (int32_t)ceilf((most_bits - TXF_MATERIAL_LEAST_BITS) / STEP_BITS) + 1;
    txf_result result = close_in(&self);
    if (result == TXF_OK && !self.best) {
        txfi_log(&coder->targets->shop.log, TXF_MESSAGE_SETUP, "%s: %g dB is out of reach: %g bits a texel give %.1f",
                 coder->targets->names[0], (double)self.wanted, (double)most_bits, (double)self.best_psnr);
        result = TXF_ERROR_LIMIT;
    }
    coder->share = 1 - coder->done;
    if (result == TXF_OK && !pass_progress(coder, 1))
        result = TXF_ERROR_CANCELLED;
    if (result == TXF_OK)
        *out = self.best;
    else
        txf_material_destroy(self.best);
    return result;
}

static bool encoding_is_valid(const txf_encoding *encoding)
{
    bool valid = encoding->psnr >= 0 && (encoding->bits == 0 || (encoding->bits >= TXF_MATERIAL_LEAST_BITS &&
                                                                 encoding->bits <= TXF_MATERIAL_MOST_BITS));
    for (int role = 0; role < TXF_MAP_ROLE_COUNT; role++)
        valid = valid && encoding->weights[role] >= 0 && isfinite(encoding->weights[role]);
    return valid;
}

static txf_result report(const txf_targets *targets, txf_result result)
{
    if (result != TXF_OK && result != TXF_ERROR_LIMIT && result != TXF_ERROR_CANCELLED)
        txfi_log(&targets->shop.log, TXF_MESSAGE_SETUP, "%s: its material cannot be encoded: %s", targets->names[0],
                 txf_result_text(result));
    return result;
}

txf_result txf_material_encode(const txf_targets *targets, const txf_encoding *encoding, txf_progress progress,
                               txf_material **out)
{
    *out = NULL;
    if (!encoding_is_valid(encoding))
        return report(targets, TXF_ERROR_ARGUMENT);
    encoder self = {targets, encoding, progress, .share = 1};
    float bits = encoding->bits > 0 ? encoding->bits : encoding->psnr > 0 ? TXF_MATERIAL_MOST_BITS : DEFAULT_BITS;
    txf_material *made = NULL;
    txf_result result = encoding->psnr > 0 ? fit_to_psnr(&self, bits, &made) : fit(&self, bits, encoding->fast, &made);
    return report(targets, result == TXF_OK ? finish(targets, made, out) : result);
}

txf_result txf_material_encode_components(const txf_targets *targets, double quality, txf_material **out)
{
    *out = NULL;
    const txf_targets_info *info = &targets->info;
    txf_components_desc desc = {
        .struct_size = sizeof desc,
        .width = info->width,
        .height = info->height,
        .channel_count = info->channel_count,
        .quality = quality,
        .address_mode = targets->wrap ? TXF_ADDRESS_CENTRE_WRAP : TXF_ADDRESS_CENTRE_CLAMP,
        .allocator = targets->shop.allocator,
    };
    size_t texels = (size_t)info->width * info->height;
    float *values = txfi_allocate(&desc.allocator, texels * info->channel_count, sizeof *values);
    if (!values)
        return report(targets, TXF_ERROR_MEMORY);
    for (uint32_t c = 0; c < info->channel_count; c++) {
        desc.channels[c] = targets->channels[c].channel;
        desc.values[c] = values + c * texels;
        for (size_t i = 0; i < texels; i++)
            values[c * texels + i] = txfi_plane_unit(targets->channels[c].levels[0][i]);
    }
    txf_material *made = NULL;
    txf_result result = txf_material_from_components(&desc, &made);
    txfi_release(&desc.allocator, values);
    return report(targets, result == TXF_OK ? finish(targets, made, out) : result);
}
