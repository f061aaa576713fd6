#define ZLIB_CONST
#include "archive_files.h"

#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

uint8_t *blob_add(blob *to, const void *bytes, size_t size)
{
    if (to->size + size >= to->capacity) {
        to->capacity = 2 * (to->size + size) + 1;
        uint8_t *larger = realloc(to->bytes, to->capacity);
        require(larger);
        to->bytes = larger;
    }
    uint8_t *at = to->bytes + to->size;
    to->size += size;
    return bytes ? memcpy(at, bytes, size) : memset(at, 0, size);
}

void blob_add_gzip(blob *to, const uint8_t *bytes, size_t size, int level, size_t block_size)
{
    z_stream zlib = {.next_in = bytes};
    require(deflateInit2(&zlib, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    for (int status = Z_OK; status != Z_STREAM_END;) {
        size_t left = size - zlib.total_in;
        uint8_t out[65536];
        zlib.avail_in = (uInt)(block_size > 0 ? TXFI_MIN(left, block_size) : left);
        zlib.next_out = out;
        zlib.avail_out = sizeof out;
        status = deflate(&zlib, zlib.avail_in == left ? Z_FINISH : Z_BLOCK);
        blob_add(to, out, sizeof out - zlib.avail_out);
    }
    deflateEnd(&zlib);
}

void tar_seal(uint8_t *header)
{
    memset(header + 148, ' ', 8);
    unsigned sum = 0;
    for (size_t i = 0; i < TXFI_TAR_BLOCK; i++)
        sum += header[i];
    (void)snprintf((char *)header + 148, 8, "%06o", sum);
}

uint8_t *tar_add_header(blob *to, const char *name, char type, uint64_t size)
{
    uint8_t *header = blob_add(to, NULL, TXFI_TAR_BLOCK);
    memcpy(header, name, strnlen(name, 100));
    (void)snprintf((char *)header + 124, 12, "%011llo", (unsigned long long)(size & 077777777777));
    header[156] = (uint8_t)type;
    memcpy(header + 257, "ustar", 6);
    tar_seal(header);
    return header;
}

uint8_t *tar_add(blob *to, const char *name, char type, const void *bytes, size_t size)
{
    tar_add_header(to, name, type, size);
    uint8_t *body = blob_add(to, NULL, txfi_round_up((uint32_t)size, TXFI_TAR_BLOCK));
    return bytes ? memcpy(body, bytes, size) : body;
}

void tar_end(blob *to)
{
    blob_add(to, NULL, (size_t)2 * TXFI_TAR_BLOCK);
}

void fill_member(uint8_t *bytes, size_t size, uint64_t seed, bool compressible)
{
    uint32_t shade = 0;
    for (size_t i = 0; i < size; i++) {
        seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        uint32_t random = (uint32_t)(seed >> 40);
        shade += (random & 7) == 0 ? (random >> 3) % 3 - 1 : 0;
        if (compressible)
            bytes[i] = (uint8_t)(shade + i % 3 * 40 + ((random >> 12 & 3) == 0));
        else
            bytes[i] = (uint8_t)((random >> 8 & 3) == 0 ? random & 0x33 : random);
    }
}

static txf_result keep_entry(void *user, const txfi_tar_entry *entry)
{
    return txfi_members_add(&((listed *)user)->members, entry);
}

static txf_result keep_checkpoint(void *user, uint64_t position, const uint8_t *record, size_t size)
{
    return txfi_checkpoints_add(&((listed *)user)->checkpoints, position, record, size);
}

txfi_listener listed_listener(listed *into, uint32_t spacing)
{
    return (txfi_listener){keep_entry, keep_checkpoint, into, spacing};
}

listed *list_file(const char *path, uint32_t spacing, txf_allocator allocator)
{
    listed *out = calloc(1, sizeof *out);
    require(out && snprintf(out->path, sizeof out->path, "%s", path) < (int)sizeof out->path);
    out->descriptor = -1;
    out->allocator = allocator;
    out->members.allocator = &out->allocator;
    txfi_checkpoints_init(&out->checkpoints, 64 * TXFI_MIB, &out->allocator);
    out->listing.fault.result = TXF_ERROR_MEMORY;
    txfi_lister *lister = txfi_lister_create(&allocator);
    if (lister) {
        txfi_lister_start(lister, path, listed_listener(out, spacing));
        while (txfi_lister_step(lister, NULL))
            out->steps++;
        out->listing = *txfi_lister_listing(lister);
    }
    txfi_lister_destroy(lister);
    out->archive =
        (txfi_archive){out->path, out->listing.stamp, out->listing.gzip, txfi_checkpoints_source(&out->checkpoints)};
    return out;
}

listed *list_bytes(const uint8_t *bytes, size_t size, uint32_t spacing)
{
    int descriptor = memfd_create("archive", MFD_CLOEXEC);
    require(descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size);
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    listed *out = list_file(path, spacing, (txf_allocator){0});
    out->descriptor = descriptor;
    return out;
}

void listed_free(listed *archive)
{
    if (archive->descriptor >= 0)
        close(archive->descriptor);
    txfi_members_finish(&archive->members);
    txfi_checkpoints_finish(&archive->checkpoints);
    free(archive);
}

txf_result read_archive(txfi_archives *readers, const txfi_archive *archive, uint64_t offset, uint8_t *bytes,
                        size_t size)
{
    txfi_visit visit = {.archive = archive, .offset = offset};
    txfi_visit_queue(readers, &visit);
    require(txfi_visit_admitted(&visit));
    txf_result result = TXF_OK;
    for (size_t have = 0, got = 0; have < size && result == TXF_OK; have += got)
        result = txfi_visit_read(&visit, offset + have, bytes + have, size - have, NULL, &got);
    txfi_visit_leave(&visit);
    return result;
}
