// Which names in a folder are taken to be pictures.
#include <string.h>
#include <strings.h>
#include <texflow/images.h>

// Each word of the list is followed by a space.
static bool ends_in_one_of(const char *name, const char *words)
{
    const char *dot = strrchr(name, '.');
    if (!dot)
        return false;
    size_t length = strlen(++dot);
    for (const char *end = NULL; (end = strchr(words, ' ')); words = end + 1)
        if ((size_t)(end - words) == length && strncasecmp(dot, words, length) == 0)
            return true;
    return false;
}

bool txf_images_has_raw_extension(const char *name)
{
    return ends_in_one_of(name, "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl "
                                "sr2 srf srw x3f ");
}

bool txf_images_has_extension(const char *name)
{
    return ends_in_one_of(name,
                          "jpg jpeg png jpe jfif mpo apng tga bmp dib psd psb hdr webp tif tiff gif heic heif hif "
                          "avif jxl exr ktx2 dds ") ||
           txf_images_has_raw_extension(name);
}
