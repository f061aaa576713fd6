#include "images/orientation.h"

#include "base/numbers.h"
#include "images/date.h"

#include <libexif/exif-data.h>
#include <limits.h>
#include <string.h>

static int64_t date_of(const ExifData *exif, ExifTag tag)
{
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_EXIF], tag);
    char text[sizeof "2024:06:30 17:05:09"] = "";
    if (entry && entry->data)
        memcpy(text, entry->data, TXFI_MIN((size_t)entry->size, sizeof text - 1));
    return txfi_exif_date(text);
}

void txfi_exif_read(const uint8_t *block, size_t size, bool lasting, txfi_header *header)
{
    if (size < sizeof TXFI_EXIF_PREFIX || size > UINT_MAX ||
        memcmp(block, TXFI_EXIF_PREFIX, sizeof TXFI_EXIF_PREFIX) != 0)
        return;
    ExifData *exif = exif_data_new();
    if (!exif)
        return;
    // Otherwise libexif rewrites the tags to suit the standard.
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(exif, block, (unsigned)size);

    // The first directory is the picture's. The second has the thumbnail's orientation.
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    uint32_t value = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        value = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
        value = exif_get_long(entry->data, exif_data_get_byte_order(exif));
    // libexif gives a copy of the thumbnail, and not its place.
    const uint8_t *place = lasting && exif->data ? memmem(block, size, exif->data, exif->size) : NULL;
    if (place)
        header->preview = (txfi_bytes){place, exif->size};
    header->orientation = value <= 8 ? value : 0;
    if (header->taken == 0)
        header->taken = date_of(exif, EXIF_TAG_DATE_TIME_ORIGINAL);
    if (header->taken == 0)
        header->taken = date_of(exif, EXIF_TAG_DATE_TIME_DIGITIZED);
    exif_data_unref(exif);
}

txfi_orientation txfi_orientation_of(uint32_t value)
{
    return (txfi_orientation){
        .transposed = value >= 5,
        .flip_x = value == 2 || value == 3 || value == 7 || value == 8,
        .flip_y = value == 3 || value == 4 || value == 6 || value == 7,
    };
}
