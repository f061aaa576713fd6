// Serving a load's pages from an image file: from the store, from a parked pass, or from a new one.
#ifndef TXFI_REQUEST_H
#define TXFI_REQUEST_H

#include "images/extract.h"
#include "images/images.h"

// What is remembered of a file from one request to the next. It belongs to the texture's one load.
typedef struct txfi_image {
    uint64_t version; // Of the file whose size the streamer has, or 0.
    bool decoded, damage_reported;
} txfi_image;

// What the catalog adds to a request. It stays in its place until the request is done.
typedef struct txfi_errand {
    txfi_bytes bytes; // The whole file as of the image's version, if it has been read. Emptied if the load must wait.
    txfi_extraction *member; // Set if the file is in an archive. The request reads it if it has to.
    // If set, the request also fills `texels` with the level that this gives, which fits in a tile. No page of the
    // request is that coarse. Rows are TXFI_GATHER_STRIDE apart.
    uint32_t (*plain_level)(uint32_t width, uint32_t height);
    uint8_t *texels;
    bool thrifty;      // Nothing else will be asked of the file.
    txfi_fault damage; // Set by the request,
    int64_t taken;     // as is this, from the header.
} txfi_errand;

static inline size_t txfi_page_data_bytes(const txf_page *page)
{
    return txf_format_bytes(page->format, page->rect.width, page->rect.height);
}

typedef struct txfi_image_request txfi_image_request;

// With an `errand`, it is for `count` of the load's `pages`. With NULL, it is for all of them.
// Returns NULL, with the load failed, if memory runs out.
txfi_image_request *txfi_request_begin(txf_images *images, txf_load *load, const char *path, txfi_image *image,
                                       txfi_errand *errand, txf_page *const *pages, uint32_t count);
// As a source's `step`. The request is gone once it returns TXF_STEP_DONE.
txf_step txfi_request_step(txfi_image_request *self);

// Fails the load with "PATH: cause".
txf_step txfi_load_fail(txf_load *load, const char *path, const txfi_fault *fault);

#endif
