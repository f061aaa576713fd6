// What libvips gets wrong in a TIFF file, put right with libtiff.
#include "helper.h"

#include "images/date.h"

#include <tiffio.h>
#include <unistd.h>

static TIFF *open_tiff(int file)
{
    int copy = lseek(file, 0, SEEK_SET) == 0 ? dup(file) : -1;
    TIFF *tiff = copy >= 0 ? TIFFFdOpen(copy, "", "r") : NULL;
    if (!tiff && copy >= 0)
        close(copy);
    return tiff;
}

static uint16_t short_field(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

// libvips refuses tiles of separate planes, and takes YCbCr for RGB unless it is in JPEG.
static bool needs_libtiff(TIFF *tiff)
{
    uint16_t coding = short_field(tiff, TIFFTAG_COMPRESSION);
    if (short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        return coding != COMPRESSION_JPEG && coding != COMPRESSION_OJPEG;
    return TIFFIsTiled(tiff) && short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE &&
           short_field(tiff, TIFFTAG_SAMPLESPERPIXEL) > 1;
}

typedef struct reading {
    TIFF *tiff;
    TIFFRGBAImage from;
    uint32_t band_rows; // Of a strip or a tile.
    uint32_t *band;
    int band_top;
} reading;

static void end_reading(VipsImage *picture, void *user)
{
    (void)picture;
    reading *self = user;
    TIFFRGBAImageEnd(&self->from);
    TIFFClose(self->tiff);
    g_free(self->band);
    g_free(self);
}

static int read_band(reading *self, int top)
{
    uint32_t width = self->from.width, rows = MIN(self->band_rows, self->from.height - (uint32_t)top);
    if (!self->band)
        self->band = g_try_malloc_n((size_t)width * self->band_rows, sizeof *self->band);
    self->from.row_offset = self->band_top = top;
    if (self->band && TIFFRGBAImageGet(&self->from, self->band, width, rows))
        return 0;
    vips_error("libtiff", "%s", "cannot read the pixels");
    return -1;
}

// libtiff gives colours that are multiplied by alpha.
static int make_rows(VipsRegion *region, void *sequence, void *user, void *unused, gboolean *stop) // NOLINT: its type.
{
    (void)sequence, (void)unused, (void)stop;
    reading *self = user;
    const VipsRect *rect = &region->valid;
    for (int y = rect->top; y < rect->top + rect->height; y++) {
        int top = y - (int)((uint32_t)y % self->band_rows);
        if ((!self->band || top != self->band_top) && read_band(self, top) != 0)
            return -1;
        const uint32_t *from = self->band + (size_t)(y - top) * self->from.width + rect->left;
        uint8_t *to = VIPS_REGION_ADDR_TOPLEFT(region) + (size_t)(y - rect->top) * VIPS_REGION_LSKIP(region);
        for (int x = 0; x < rect->width; x++) {
            uint32_t alpha = TIFFGetA(from[x]);
            for (int c = 0; c < 3; c++)
                *to++ = (uint8_t)(alpha ? MIN(((from[x] >> 8 * c & 255) * 255 + alpha / 2) / alpha, 255) : 0);
            if (region->im->Bands == 4)
                *to++ = (uint8_t)alpha;
        }
    }
    return 0;
}

// Takes `tiff`.
static VipsImage *load_with_libtiff(TIFF *tiff, bool alpha)
{
    reading *self = g_malloc0(sizeof *self);
    char cause[1024] = "";
    self->tiff = tiff;
    if (!TIFFRGBAImageBegin(&self->from, tiff, TRUE, cause)) {
        vips_error("libtiff", "%s", cause);
        TIFFClose(tiff);
        g_free(self);
        return NULL;
    }
    self->from.req_orientation = self->from.orientation; // The host turns it.
    self->from.alpha = alpha ? self->from.alpha : 0;
    TIFFGetFieldDefaulted(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &self->band_rows);
    self->band_rows = MAX(MIN(self->band_rows, self->from.height), 1);

    VipsImage *picture = vips_image_new();
    g_signal_connect(picture, "close", G_CALLBACK(end_reading), self);
    vips_image_init_fields(picture, (int)self->from.width, (int)self->from.height, self->from.alpha ? 4 : 3,
                           VIPS_FORMAT_UCHAR, VIPS_CODING_NONE, VIPS_INTERPRETATION_sRGB, 1, 1);
    vips_image_set_int(picture, VIPS_META_ORIENTATION, self->from.orientation);
    uint32_t size = 0;
    void *profile = NULL;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile))
        vips_image_set_blob_copy(picture, VIPS_META_ICC_NAME, profile, size);
    if (vips_image_pipelinev(picture, VIPS_DEMAND_STYLE_THINSTRIP, NULL) == 0 &&
        vips_image_generate(picture, NULL, make_rows, NULL, self, NULL) == 0)
        return picture;
    g_object_unref(picture);
    return NULL;
}

tiff_plan tiff_examine(int file)
{
    tiff_plan plan = {0};
    TIFF *tiff = open_tiff(file);
    if (!tiff)
        return plan;
    uint16_t count = 0, *kinds = NULL;
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) && count > 0 && kinds[0] == EXTRASAMPLE_UNSPECIFIED &&
        short_field(tiff, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE)
        plan.other_channels = count;
    plan.loaded = needs_libtiff(tiff);
    if (plan.loaded)
        plan.picture = load_with_libtiff(tiff, plan.other_channels == 0);
    else
        TIFFClose(tiff);
    return plan;
}

int64_t tiff_date(int file)
{
    TIFF *tiff = open_tiff(file);
    if (!tiff)
        return 0;
    toff_t directory = 0;
    const char *text = NULL;
    bool dated = TIFFGetField(tiff, TIFFTAG_EXIFIFD, &directory) && TIFFReadEXIFDirectory(tiff, directory) &&
                 TIFFGetField(tiff, EXIFTAG_DATETIMEORIGINAL, &text) && text;
    int64_t date = dated ? txfi_exif_date(text) : 0;
    TIFFClose(tiff);
    return date;
}
