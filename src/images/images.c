#include "base/desc.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "images/request.h"

#include <stdlib.h>
#include <string.h>

// A texture's key is the address of one of these.
typedef struct described {
    txfi_link link;
    txfi_image image;
    char path[];
} described;

static described *file_of(uint64_t key)
{
    return (described *)(uintptr_t)key; // NOLINT(performance-no-int-to-ptr): a key is how a source gets its pointer.
}

static txf_step step(void *user, txf_load *load)
{
    described *file = file_of(load->key);
    if (!load->state)
        load->state = txfi_request_begin(user, load, file->path, &file->image, NULL, NULL, 0);
    txf_step next = load->state ? txfi_request_step(load->state) : TXF_STEP_DONE;
    if (next == TXF_STEP_DONE)
        load->state = NULL;
    return next;
}

static void release_image(void *user, uint64_t key)
{
    txf_images *images = user;
    described *file = file_of(key);
    pthread_mutex_lock(&images->lock);
    txfi_list_remove(&file->link);
    pthread_mutex_unlock(&images->lock);
    txfi_release(&images->desc.allocator, file);
}

static txf_images_desc with_defaults(txf_images_desc desc)
{
    desc.decoder_bytes = desc.decoder_bytes > 0 ? desc.decoder_bytes : 192 * TXFI_MIB;
    desc.store_bytes = desc.store_bytes > 0 ? desc.store_bytes : 64 * TXFI_MIB;
    desc.spill_bytes = desc.spill_bytes > 0 ? desc.spill_bytes : 8192 * TXFI_MIB;
    if (!desc.spill_folder)
        desc.spill_folder = getenv("TMPDIR");
    if (!desc.spill_folder || !*desc.spill_folder)
        desc.spill_folder = "/var/tmp"; // /tmp is often in memory.
    return desc;
}

txf_result txf_images_create(const txf_images_desc *desc, txf_images **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_images_desc, desc);
    if (!desc)
        return TXF_ERROR_ARGUMENT;
    txf_images_desc full = with_defaults(*desc);
    size_t folder_size = strlen(full.spill_folder) + 1;
    txf_images *images = txfi_allocate_zeroed(&full.allocator, 1, sizeof *images + folder_size);
    if (!images)
        return TXF_ERROR_MEMORY;
    images->desc = full;
    images->desc.spill_folder = memcpy(images + 1, full.spill_folder, folder_size);
    images->source = (txf_source){.step = step, .release = release_image, .user = images, .in_order = true};
    txfi_colours_init(&images->colours, &images->desc.allocator);
    txfi_jobs_start(&images->jobs, full.decoder_bytes, &images->desc.allocator);
    images->jobs.ignore_tags = full.ignore_tags;
    pthread_mutex_init(&images->lock, NULL);
    txfi_list_init(&images->files);
    images->store = txfi_store_create(&images->desc);
    if (!images->store) {
        txf_images_destroy(images);
        return TXF_ERROR_MEMORY;
    }
    *out = images;
    return TXF_OK;
}

void txf_images_destroy(txf_images *images)
{
    if (!images)
        return;
    txf_allocator allocator = images->desc.allocator;
    for (txfi_link *link = images->files.next, *next = NULL; link != &images->files; link = next) {
        next = link->next;
        txfi_release(&allocator, link);
    }
    txfi_jobs_finish(&images->jobs);
    txfi_colours_finish(&images->colours);
    txfi_store_destroy(images->store);
    pthread_mutex_destroy(&images->lock);
    txfi_release(&allocator, images);
}

txf_result txf_images_describe(txf_images *images, const char *path, txf_texture_desc *desc)
{
    if (!path || !desc)
        return TXF_ERROR_ARGUMENT;
    size_t size = strlen(path) + 1;
    described *file = txfi_allocate_zeroed(&images->desc.allocator, 1, sizeof *file + size);
    if (!file)
        return TXF_ERROR_MEMORY;
    memcpy(file->path, path, size);
    pthread_mutex_lock(&images->lock);
    txfi_list_append(&images->files, &file->link);
    pthread_mutex_unlock(&images->lock);
    desc->source = &images->source;
    desc->key = (uintptr_t)file;
    return TXF_OK;
}

void txf_images_get_stats(txf_images *images, txf_images_stats *out)
{
    *out = (txf_images_stats){.decoded = images->decoded, .passes = images->passes};
    txfi_store_measure(images->store, out);
}
