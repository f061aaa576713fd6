// Serving a load: finding out which content its file has, and then its pages, in the cache or from a decoder.
#include "base/memory.h"
#include "catalog/listing.h"
#include "catalog/miniature.h"
#include "catalog/tasks.h"
#include "images/preview.h"
#include "images/request.h"

#include <string.h>
#include <texflow/pixels.h>
#include <xxhash.h>

enum {
    // A file of this size is read once, for both its hash and its decode. A larger one may show its thumbnail first.
    READ_BYTES = 256 * 1024,
    MOST_OPEN_FILES = 64, // Past this, a file that is being hashed is closed between steps.
    MAGIC_BYTES = 16,
};

static const txf_work_kind hashing_file = {16 << 10, READ_BYTES};
static const txf_work_kind hashing_memory = {16 << 10, 4 << 20};

typedef enum phase { IDENTIFYING, HASHING, SEEKING_MINIATURE, SEEKING_PAGES, DECODING, KEEPING_PAGES, OVER } phase;

typedef struct fetch {
    txf_catalog *catalog;
    txf_load *load;
    const char *path;
    phase phase;
    txfi_fault fault;
    uint64_t first_stamp; // The entry's, when this began.
    uint16_t state;       // The same.
    txfi_identity file;
    txfi_facts facts; // Those of the file itself, until its miniature is served.
    bool hashed;      // So no record has its stamp.
    bool fresh;       // It has only just changed.

    txfi_extraction member; // Used in place of `reading` if it has an entry.
    txf_step next_step;
    txfi_file reading;
    uint64_t offset;
    XXH3_state_t *hash;
    uint8_t *bytes;

    txfi_image image;
    txfi_errand errand;
    txfi_image_request *request;
    txfi_miniature *miniature; // NULL if the load has no use for it.
    uint32_t next, count;
    txf_page *pages[]; // The finer ones that the cache has not served.
} fetch;

static bool is_coarse(const txf_load *load, const txf_page *page)
{
    return load->width == 0 || page->level >= txfi_miniature_level(load->width, load->height);
}

static fetch *begin(txf_catalog *catalog, txf_load *load)
{
    uint32_t count = 0;
    for (const txf_page *page = load->pages; page; page = page->next)
        count++;
    fetch *self = txfi_allocate(&catalog->allocator, 1, sizeof *self + count * sizeof(txf_page *));
    if (!self)
        return NULL;
    *self = (fetch){.catalog = catalog, .load = load, .reading.descriptor = -1};
    for (txf_page *page = load->pages; page; page = page->next)
        if (!is_coarse(load, page))
            self->pages[self->count++] = page;
    if (self->count < count) {
        self->miniature = txfi_allocate(&catalog->allocator, 1, sizeof *self->miniature);
        if (!self->miniature)
            txfi_fault_plain(&self->fault, TXF_ERROR_MEMORY);
    }
    pthread_mutex_lock(&catalog->lock);
    const txfi_entry *entry = txfi_entry_at(catalog, (uint32_t)load->key);
    self->file = entry->file;
    self->facts = entry->facts;
    self->state = entry->state;
    self->path = entry->path;
    self->image.decoded = entry->state & TXFI_ENTRY_DECODED;
    pthread_mutex_unlock(&catalog->lock);
    self->first_stamp = self->file.stamp;
    self->fresh = self->state & TXFI_ENTRY_FRESH;
    return self;
}

static void close_file(fetch *self)
{
    self->catalog->open_files -= self->reading.descriptor >= 0;
    txfi_file_close(&self->reading);
}

static bool open_file(fetch *self)
{
    if (txfi_file_open(&self->reading, self->path, &self->fault) != TXF_OK)
        return false;
    self->catalog->open_files++;
    return true;
}

static void note_change(fetch *self)
{
    txfi_fault_set(&self->fault, TXF_ERROR_CHANGED, "the file has changed");
}

static bool make_preview(fetch *self, txfi_picture *picture)
{
    txf_load *load = self->load;
    txf_page *page = load->pages;
    uint32_t level = txf_level_fitting(picture->width, picture->height, TXF_BASE_SIZE);
    uint32_t width = txf_level_size(picture->width, level), height = txf_level_size(picture->height, level);
    uint8_t likeness[4 * TXF_BASE_SIZE * TXF_BASE_SIZE], *texels = self->miniature->texels;
    if (!txfi_preview_make(picture, &self->catalog->desc.images->colours, width, height, likeness) ||
        txf_load_set_size(load, picture->width, picture->height, 0) != TXF_OK)
        return false;
    for (size_t y = 0; y < height; y++)
        memcpy(texels + y * TXFI_GATHER_STRIDE, likeness + y * 4 * width, (size_t)4 * width);
    txfi_texels_pad(texels, width, height);
    txf_page_write(load, page, texels, TXFI_GATHER_STRIDE);
    page->provisional = true;
    return true;
}

// Serves the base page from the thumbnail in the open file's first bytes, if that saves much of a wait.
static bool serve_preview(fetch *self)
{
    txf_catalog *catalog = self->catalog;
    if (!self->load->allow_provisional || catalog->desc.no_previews || self->reading.size <= READ_BYTES ||
        !self->miniature || self->load->pages->next)
        return false;
    txfi_input input = txfi_file_input(&self->reading);
    uint8_t magic[MAGIC_BYTES];
    size_t got = 0;
    if (input.read(input.user, 0, magic, sizeof magic, &got, &self->fault) != TXF_OK ||
        !txfi_jpeg_codec.recognise(magic, got))
        return false;
    txfi_picture picture;
    bool served =
        txfi_picture_open(&picture, input, &catalog->desc.images->jobs.spares, &catalog->allocator) == TXF_OK &&
        make_preview(self, &picture);
    txfi_picture_close(&picture);
    return served;
}

// Under a time budget no step may wait for a header.
static bool is_past_limits(fetch *self)
{
    txf_catalog *catalog = self->catalog;
    return !self->load->budget &&
           txfi_picture_screen(txfi_file_input(&self->reading), &catalog->desc.images->jobs.spares, &catalog->allocator,
                               &self->fault) != TXF_OK;
}

// The last run's listing may name a member before this run's scan has come to its archive. False until then.
static bool locate(fetch *self)
{
    bool surveyed = self->catalog->surveyed;
    if (!self->member.file.entry)
        self->member.file = txfi_tars_find(self->catalog->scan->tars, self->path);
    bool located = self->member.file.entry || surveyed || !txfi_may_be_in_tar(self->path);
    self->next_step = located ? TXF_STEP_MORE : TXF_STEP_POLL;
    return located;
}

// Each phase returns true if the step has done enough.
static bool identify(fetch *self, bool check)
{
    if (self->file.stamp != 0 &&
        (!check || txfi_tars_version(self->catalog->scan->tars, self->path) == self->file.stamp)) {
        self->phase = SEEKING_MINIATURE;
        return false;
    }
    self->file = (txfi_identity){0};
    const txfi_archived *member = &self->member.file;
    if (!locate(self) || txfi_records_learn(self->catalog->records) != TXF_OK || (!member->entry && !open_file(self)))
        return true;
    txfi_identity file = {.stamp = member->entry ? member->version : self->reading.version};
    txf_result result = txfi_records_recognise(self->catalog->records, &file);
    self->fresh = member->entry ? member->fresh : txfi_file_is_fresh(&self->reading);
    self->facts = (txfi_facts){
        .bytes = (uint32_t)TXFI_MIN(member->entry ? member->entry->size : self->reading.size, (uint64_t)UINT32_MAX)};
    txfi_facts_set_date(&self->facts, member->entry ? member->entry->modified : self->reading.modified);
    if (result == TXF_OK) {
        self->file = file;
        self->phase = SEEKING_MINIATURE;
    } else if (result != TXF_ERROR_AGAIN && serve_preview(self)) {
        self->phase = OVER;
    } else if (result != TXF_ERROR_AGAIN) {
        self->file.stamp = file.stamp;
        self->phase = HASHING;
        return is_past_limits(self);
    }
    close_file(self);
    return result == TXF_ERROR_AGAIN;
}

static void drop_bytes(fetch *self)
{
    txfi_release(&self->catalog->allocator, self->bytes);
    self->bytes = NULL;
}

static void end_hash(fetch *self, XXH128_hash_t hash)
{
    close_file(self);
    self->file.content = (txfi_key){hash.low64, hash.high64};
    self->hashed = true;
    self->phase = SEEKING_MINIATURE;
}

static bool start_hash(fetch *self)
{
    if (!self->hash && (self->hash = XXH3_createState()) != NULL)
        XXH3_128bits_reset(self->hash);
    if (!self->hash)
        txfi_fault_plain(&self->fault, TXF_ERROR_MEMORY);
    return self->hash != NULL;
}

static bool hash_member(fetch *self)
{
    const txfi_bytes *bytes = &self->member.bytes;
    if (!bytes->data) {
        txf_step step = txfi_extract_step(&self->member, self->load, &self->fault);
        self->next_step = step == TXF_STEP_DONE ? TXF_STEP_MORE : step;
    } else if (start_hash(self)) {
        txf_permit permit = txf_budget_ask(self->load->budget, &hashing_memory);
        size_t size = (size_t)TXFI_MIN(bytes->size - self->offset, (uint64_t)permit.units);
        XXH3_128bits_update(self->hash, bytes->data + self->offset, size);
        txf_budget_report(&permit, size);
        self->offset += size;
        if (self->offset == bytes->size)
            end_hash(self, XXH3_128bits_digest(self->hash));
    }
    return true;
}

static bool hash_on(fetch *self)
{
    txf_permit permit = txf_budget_ask(self->load->budget, &hashing_file);
    if (permit.units == 0)
        return true;
    if (self->reading.descriptor < 0 && open_file(self) && self->reading.version != self->file.stamp)
        note_change(self);
    size_t size = (size_t)TXFI_MIN(self->reading.size, (uint64_t)READ_BYTES), got = 0;
    bool whole = size == self->reading.size;
    if (!self->bytes)
        self->bytes = txfi_allocate(&self->catalog->allocator, 1, size);
    if (!self->bytes)
        txfi_fault_plain(&self->fault, TXF_ERROR_MEMORY);
    if (self->fault.result != TXF_OK || (!whole && !start_hash(self)))
        return true;
    size_t at = whole ? (size_t)self->offset : 0;
    size = TXFI_MIN(size - at, (size_t)permit.units);
    txfi_input input = txfi_file_input(&self->reading);
    if (input.read(input.user, self->offset, self->bytes + at, size, &got, &self->fault) != TXF_OK)
        return true;
    self->offset += got;
    bool ended = got < size || self->offset >= self->reading.size;
    if (!whole)
        XXH3_128bits_update(self->hash, self->bytes, got);
    if (ended)
        end_hash(self, whole ? XXH3_128bits(self->bytes, at + got) : XXH3_128bits_digest(self->hash));
    txf_budget_report(&permit, got);

    // Another process may decode the other formats, and that takes the file itself.
    if (whole && ended &&
        (txfi_jpeg_codec.recognise(self->bytes, at + got) || txfi_png_codec.recognise(self->bytes, at + got)))
        self->errand.bytes = (txfi_bytes){self->bytes, at + got};
    if (ended || self->catalog->open_files > MOST_OPEN_FILES) {
        close_file(self);
        if (!whole)
            drop_bytes(self);
    }
    return !whole || !ended || self->load->budget;
}

// With no data, it only records the stamp.
static void add_record(fetch *self, const uint8_t *data, size_t size)
{
    txfi_identity saved = self->file;
    saved.stamp = self->fresh ? 0 : saved.stamp;
    if (size > 0 || saved.stamp != 0)
        txfi_records_add(self->catalog->records, &saved, data, size, false);
    self->file.spot = saved.spot;
}

// Gives the listing what this load has found out, unless it has since learnt better. `base` may be NULL.
static void tell_listing(fetch *self, const txfi_base *base)
{
    txf_catalog *catalog = self->catalog;
    uint32_t index = (uint32_t)self->load->key;
    pthread_mutex_lock(&catalog->lock);
    txfi_entry *entry = txfi_entry_at(catalog, index);
    if (entry->file.stamp == self->first_stamp) {
        if (self->file.stamp != self->first_stamp) {
            if (self->first_stamp != 0)
                txfi_listing_outdate(catalog, index);
            entry->state &= (uint16_t)~TXFI_ENTRY_FRESH;
            entry->state |= TXFI_ENTRY_CHECKED | (self->fresh ? TXFI_ENTRY_FRESH : 0);
        }
        entry->file = self->file;
        if (entry->facts.width == 0) {
            entry->facts = self->facts;
            catalog->stats.fact_changes++;
        }
        self->first_stamp = self->file.stamp;
        if (base)
            txfi_listing_set_base(catalog, index, base);
    }
    pthread_mutex_unlock(&catalog->lock);
}

static void learn_facts(txfi_facts *facts, const txfi_miniature *miniature, uint32_t mean)
{
    facts->width = miniature->width & 0xffffffU;
    facts->height = miniature->height & 0xffffffU;
    facts->flags = miniature->flags & 0x7fU;
    facts->mean = mean;
    facts->taken = miniature->taken != 0;
    if (facts->taken)
        txfi_facts_set_date(facts, miniature->taken);
}

// `moved` says that the listing's base page, if it has one, points at another record.
static void serve_miniature(fetch *self, bool moved)
{
    txf_load *load = self->load;
    const txfi_miniature *miniature = self->miniature;
    const txfi_palette *srgb = &self->catalog->desc.images->colours.srgb.palette;
    if (txf_load_set_size(load, miniature->width, miniature->height, miniature->flags) != TXF_OK) {
        note_change(self);
        return;
    }
    txfi_base base = {.file = self->file};
    txf_page made = {.level = txf_level_fitting(load->width, load->height, TXF_BASE_SIZE), .data = base.page};
    made.rect = txf_page_rect(load->width, load->height, made.level, 0, 0);
    // A damaged picture has no base page in the listing, so that each run loads it and reports it.
    bool wanted = (moved || !(self->state & TXFI_ENTRY_HAS_BASE)) && !self->fresh && miniature->damage.result == TXF_OK;
    if (wanted || self->facts.width == 0) {
        txfi_miniature_write(miniature, srgb, &made);
        learn_facts(&self->facts, miniature, made.mean);
    }
    for (txf_page *page = load->pages; page; page = page->next) {
        if (wanted && page->level == made.level && page->format == made.format) {
            memcpy(page->data, base.page, txf_format_bytes(made.format, made.rect.width, made.rect.height));
            page->mean = made.mean;
        } else if (is_coarse(load, page)) {
            txfi_miniature_write(miniature, srgb, page);
        }
    }
    if (miniature->damage.result != TXF_OK)
        txfi_fault_describe(&miniature->damage, self->path, load->message, sizeof load->message);
    tell_listing(self, wanted ? &base : NULL);
}

static bool seek_miniature(fetch *self)
{
    uint8_t bytes[TXFI_MINIATURE_BYTES];
    size_t size = sizeof bytes;
    txfi_identity found = self->file;
    txf_result result = self->miniature ? txfi_records_find(self->catalog->records, &found, bytes, &size) : TXF_OK;
    if (result == TXF_ERROR_AGAIN)
        return true;
    bool moved = found.stamp != self->first_stamp || memcmp(&found.spot, &self->file.spot, sizeof found.spot) != 0;
    self->file = found;
    self->phase = SEEKING_PAGES;
    if (self->miniature && (result != TXF_OK || !txfi_miniature_unpack(bytes, size, self->miniature))) {
        self->errand.plain_level = txfi_miniature_level;
        self->errand.texels = self->miniature->texels;
        return false;
    }
    if (self->hashed)
        add_record(self, NULL, 0);
    if (self->miniature)
        serve_miniature(self, moved);
    else
        tell_listing(self, NULL);
    return false;
}

static bool is_cached(const fetch *self, const txf_page *page)
{
    return page->level >= txf_level_fitting(self->load->width, self->load->height, self->catalog->desc.cached_size);
}

static txfi_identity identity_of_page(const fetch *self, const txf_page *page)
{
    const txf_load *load = self->load;
    const uint64_t facts[] = {self->file.content.low,
                              self->file.content.high,
                              load->width,
                              load->height,
                              load->flags,
                              page->level,
                              page->tile_x,
                              page->tile_y,
                              page->format};
    XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    return (txfi_identity){.content = {hash.low64, hash.high64}};
}

static void start_decoding(fetch *self, bool thrifty)
{
    self->image.version = self->file.stamp;
    self->errand.thrifty = thrifty;
    self->errand.member = self->member.file.entry ? &self->member : NULL;
    self->request = txfi_request_begin(self->catalog->desc.images, self->load, self->path, &self->image, &self->errand,
                                       self->pages, self->count);
    self->phase = self->request ? DECODING : OVER;
}

static bool seek_pages(fetch *self, bool filling)
{
    while (self->next < self->count && !is_cached(self, self->pages[self->next]))
        self->next++;
    if (self->next == self->count) {
        bool lacking = self->count > 0 || self->errand.plain_level;
        if (lacking && !locate(self))
            return true;
        self->phase = OVER;
        if (self->member.file.entry && self->member.file.version != self->file.stamp)
            note_change(self);
        else if (lacking)
            start_decoding(self, filling && self->catalog->desc.cached_size <= TXF_MINIATURE_SIZE);
        return false;
    }
    txf_page *page = self->pages[self->next];
    txfi_identity wanted = identity_of_page(self, page);
    size_t size = txfi_page_data_bytes(page);
    txf_result result = txfi_records_find(self->catalog->records, &wanted, page->data, &size);
    if (result == TXF_OK && size == txfi_page_data_bytes(page))
        self->pages[self->next] = self->pages[--self->count];
    else
        self->next += result != TXF_ERROR_AGAIN;
    return true;
}

static void keep_miniature(fetch *self)
{
    txfi_miniature *miniature = self->miniature;
    miniature->width = self->load->width;
    miniature->height = self->load->height;
    miniature->flags = self->load->flags & TXF_TEXTURE_PREMULTIPLIED;
    miniature->damage = self->errand.damage;
    miniature->taken = self->errand.taken;
    uint8_t bytes[TXFI_MINIATURE_BYTES];
    size_t size = txfi_miniature_pack(miniature, bytes);
    if (!txfi_miniature_unpack(bytes, size, miniature)) {
        txfi_fault_plain(&self->fault, TXF_ERROR_MEMORY);
        return;
    }
    add_record(self, bytes, size);
    serve_miniature(self, true);
}

static txf_step decode(fetch *self)
{
    txf_step step = txfi_request_step(self->request);
    if (!self->errand.bytes.data)
        drop_bytes(self);
    if (step != TXF_STEP_DONE)
        return step;
    self->request = NULL;
    self->next = 0;
    self->phase = self->load->result == TXF_OK && !txf_load_cancelled(self->load) ? KEEPING_PAGES : OVER;
    // What was decoded is kept under the hash, so it must be of the bytes that were hashed.
    if (self->phase == KEEPING_PAGES && self->image.version != self->file.stamp)
        note_change(self);
    else if (self->phase == KEEPING_PAGES && self->errand.plain_level)
        keep_miniature(self);
    return TXF_STEP_MORE;
}

static bool keep_pages(fetch *self)
{
    while (self->next < self->count && !is_cached(self, self->pages[self->next]))
        self->next++;
    if (self->next == self->count || !txfi_blocks_writable(self->catalog->blocks)) {
        self->phase = OVER;
        return false;
    }
    const txf_page *page = self->pages[self->next++];
    txfi_identity kept = identity_of_page(self, page);
    txfi_records_add(self->catalog->records, &kept, page->data, txfi_page_data_bytes(page), true);
    return true;
}

static txf_step end(fetch *self)
{
    txf_catalog *catalog = self->catalog;
    txf_load *load = self->load;
    if (self->fault.result != TXF_OK)
        txfi_load_fail(load, self->path, &self->fault);
    bool decoded = self->image.decoded && !(self->state & TXFI_ENTRY_DECODED);
    if (decoded || load->result == TXF_ERROR_CHANGED) {
        pthread_mutex_lock(&catalog->lock);
        txfi_entry_at(catalog, (uint32_t)load->key)->state |= decoded ? TXFI_ENTRY_DECODED : 0;
        if (load->result == TXF_ERROR_CHANGED)
            txfi_listing_forget(catalog, (uint32_t)load->key);
        pthread_mutex_unlock(&catalog->lock);
    }
    close_file(self);
    drop_bytes(self);
    txfi_extract_end(&self->member);
    XXH3_freeState(self->hash);
    txfi_release(&catalog->allocator, self->miniature);
    txfi_release(&catalog->allocator, self);
    load->state = NULL;
    catalog->loads++;
    catalog->steps++;
    txfi_keeper_remind(catalog);
    return TXF_STEP_DONE;
}

static txf_step advance(txf_catalog *catalog, txf_load *load, bool filling)
{
    if (!load->state)
        load->state = begin(catalog, load);
    fetch *self = load->state;
    if (!self)
        return txf_load_fail(load, TXF_ERROR_MEMORY, "image %u: out of memory", (uint32_t)load->key);
    self->member.in_turn = filling;
    self->next_step = TXF_STEP_MORE;
    for (bool enough = false; !enough;) {
        if (!self->request && (self->fault.result != TXF_OK || txf_load_cancelled(load)))
            return end(self);
        switch (self->phase) {
        case IDENTIFYING: enough = identify(self, filling && load->width == 0); break;
        case HASHING: enough = self->member.file.entry ? hash_member(self) : hash_on(self); break;
        case SEEKING_MINIATURE: enough = seek_miniature(self); break;
        case SEEKING_PAGES: enough = seek_pages(self, filling); break;
        case DECODING:
            self->next_step = decode(self);
            enough = self->phase == DECODING;
            break;
        case KEEPING_PAGES: enough = keep_pages(self); break;
        case OVER: return end(self);
        }
    }
    // To wait for an archive that hangs is no sign of life. A decoder's wait for the helper program has its own limit.
    catalog->steps += self->next_step != TXF_STEP_POLL || self->phase == DECODING;
    return self->next_step;
}

txf_step txfi_fetch_step(void *user, txf_load *load)
{
    return advance(user, load, false);
}

txf_step txfi_fetch_step_checked(txf_catalog *catalog, txf_load *load)
{
    return advance(catalog, load, true);
}
