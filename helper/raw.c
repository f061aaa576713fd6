// The preview that a camera puts in its RAW file, through LibRaw.
#include "helper.h"

#include <libraw.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// LibRaw's `flip` has a bit each for mirroring across, mirroring down and transposing.
static uint32_t orientation_of(int flip)
{
    static const uint8_t orientations[8] = {1, 2, 4, 3, 5, 8, 6, 7};
    return orientations[flip & 7];
}

static void take_preview(const libraw_thumbnail_t *preview, raw_preview *out)
{
    if (preview->tformat == LIBRAW_THUMBNAIL_JPEG) {
        out->jpeg = memfd_create("texflow-preview", MFD_CLOEXEC);
        if (out->jpeg >= 0 && write(out->jpeg, preview->thumb, preview->tlength) != (ssize_t)preview->tlength) {
            close(out->jpeg);
            out->jpeg = -1;
        }
    } else if (preview->tformat == LIBRAW_THUMBNAIL_BITMAP) {
        out->bitmap =
            vips_image_new_from_memory_copy(preview->thumb, preview->tlength, preview->twidth, preview->theight,
                                            preview->tcolors == 1 ? 1 : 3, VIPS_FORMAT_UCHAR);
    }
}

raw_preview raw_find_preview(int file)
{
    raw_preview found = {.jpeg = -1};
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return found;
    libraw_data_t *raw = libraw_init(0);
    if (raw && libraw_open_buffer(raw, bytes, size) == LIBRAW_SUCCESS) {
        // LibRaw accepts some plain TIFF files that name a camera or a scanner, but those have no JPEG preview.
        bool has_preview = libraw_unpack_thumb(raw) == LIBRAW_SUCCESS;
        found.is_raw = raw->idata.dng_version != 0 ||
                       (has_preview && (raw->idata.filters != 0 || raw->thumbnail.tformat == LIBRAW_THUMBNAIL_JPEG));
        found.orientation = orientation_of(raw->sizes.flip);
        struct tm clock; // LibRaw takes the camera's clock to be in the local zone.
        if (raw->other.timestamp > 0 && localtime_r(&raw->other.timestamp, &clock))
            found.taken = timegm(&clock);
        if (found.is_raw && has_preview)
            take_preview(&raw->thumbnail, &found);
    }
    libraw_close(raw);
    munmap(bytes, size);
    return found;
}
