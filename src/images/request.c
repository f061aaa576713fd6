#include "images/request.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "pixels/gather.h"
#include "pixels/wide.h"

#include <string.h>
#include <texflow/pixels.h>
#include <xxhash.h>

enum {
    HEADER_ROOM = 8 << 20,   // For a load that waits for the helper program's header, so that few do at once.
    WORK_PER_STEP = 1 << 18, // About half a millisecond.
    LEAST_WORK = 1 << 14,
    // A pass over fewer pixels is not worth interrupting once the load has its pages.
    LONG_PASS_PIXELS = 1 << 22,
    // A level wider than this does not fit a screen: someone is zooming in, and will go on.
    SCREEN_SIDE = 2048,
};

// In the unit of txfi_decoder, whose cost differs from one way of decoding to the next.
enum { WAY_OTHER, WAY_JPEG, WAY_REDUCED_JPEG, WAY_PNG, WAYS };
static const txf_work_kind decoding[WAYS] = {
    {LEAST_WORK, WORK_PER_STEP}, {LEAST_WORK, WORK_PER_STEP}, {LEAST_WORK, WORK_PER_STEP}, {LEAST_WORK, WORK_PER_STEP}};
static const txf_work_kind copying = {1 << 12, WORK_PER_STEP};
static const txf_work_kind opening = {1, 1};
static const txf_work_kind closing = {1, 1};

typedef struct txfi_image_request {
    txf_images *images;
    txf_load *load;
    const char *path;
    txfi_image *image;
    txfi_errand *errand, no_errand;
    txf_page plain; // Stands among `pages` for the errand's texels.
    txfi_claim claim;
    bool queued;
    txfi_job *job;
    txfi_progress outcome; // Of `job`, once it is `over`.
    bool over;
    txfi_fault fault;
    uint64_t content;
    uint32_t unsought; // The first pages, which are yet to be looked for in the store.
    uint32_t coming;   // The pages that the job is yet to make.
    uint32_t count;
    txf_page *pages[]; // Those that are not filled.
} request;

static uint64_t content_of(const request *self)
{
    return XXH3_64bits_withSeed(self->path, strlen(self->path), self->image->version) ^
           (self->load->flags & (TXF_TEXTURE_WRAP | TXF_TEXTURE_OPAQUE));
}

static txfi_store_key key_of(const request *self, const txf_page *page)
{
    return (txfi_store_key){self->content, (uint16_t)page->tile_x, (uint16_t)page->tile_y, (uint16_t)page->level,
                            (uint16_t)page->format};
}

static bool may_be_base(const txf_page *page)
{
    return page->rect.width <= TXF_BASE_SIZE && page->rect.height <= TXF_BASE_SIZE;
}

// A page that may be the base page is kept with its mean after it.
static size_t kept_bytes(const txf_page *page)
{
    return txfi_page_data_bytes(page) + (may_be_base(page) ? sizeof page->mean : 0);
}

static void fill_page(txf_page *page, const uint8_t *kept)
{
    memcpy(page->data, kept, txfi_page_data_bytes(page));
    memcpy(&page->mean, kept + txfi_page_data_bytes(page), kept_bytes(page) - txfi_page_data_bytes(page));
}

static void note_change(request *self)
{
    self->fault.result = TXF_OK; // Any other fault follows from this one.
    txfi_fault_set(&self->fault, TXF_ERROR_CHANGED, "the file has changed");
    self->image->version = 0;
    self->image->damage_reported = false;
}

// A file that is out of reach has not changed, and what the store has of it is still good.
static void look_for_change(request *self)
{
    uint64_t version = self->image->version != 0 && !self->errand->bytes.data && !self->errand->member
                           ? txfi_file_version(self->path)
                           : 0;
    if (version != 0 && version != self->image->version)
        note_change(self);
}

static void size_plain_page(request *self)
{
    const txf_load *load = self->load;
    if (!self->errand->plain_level || load->width == 0)
        return;
    self->plain.level = self->errand->plain_level(load->width, load->height);
    self->plain.rect = txf_page_rect(load->width, load->height, self->plain.level, 0, 0);
}

request *txfi_request_begin(txf_images *images, txf_load *load, const char *path, txfi_image *image,
                            txfi_errand *errand, txf_page *const *pages, uint32_t count)
{
    for (const txf_page *page = load->pages; page && !errand; page = page->next)
        count++;
    request *self = txfi_allocate(&images->desc.allocator, 1, sizeof *self + (count + 1) * sizeof(txf_page *));
    if (!self) {
        txfi_fault fault = {0};
        txfi_fault_plain(&fault, TXF_ERROR_MEMORY);
        txfi_load_fail(load, path, &fault);
        return NULL;
    }
    *self = (request){.images = images, .load = load, .path = path, .image = image, .claim.load = load};
    self->errand = errand ? errand : &self->no_errand;
    txfi_list_init(&self->claim.link);
    for (txf_page *page = load->pages; page && !errand; page = page->next)
        self->pages[self->count++] = page;
    for (; self->count < count; self->count++)
        self->pages[self->count] = pages[self->count];
    if (self->errand->plain_level && load->pages) {
        self->plain.format = load->pages->format;
        self->pages[self->count++] = &self->plain;
        size_plain_page(self);
    }
    look_for_change(self);
    if (load->width == 0) // It takes the file as it now is.
        self->fault.result = TXF_OK;
    else
        self->unsought = count;
    self->content = content_of(self);
    return self;
}

static void serve_from_store(request *self)
{
    txf_permit permit = txf_budget_ask(self->load->budget, &copying);
    size_t work = 0;
    while (self->unsought > 0 && work < permit.units) {
        txf_page *page = self->pages[--self->unsought];
        uint8_t base[4 * TXF_BASE_SIZE * TXF_BASE_SIZE + sizeof page->mean];
        bool found = txfi_store_get(self->images->store, key_of(self, page), may_be_base(page) ? base : page->data,
                                    kept_bytes(page));
        if (found && may_be_base(page))
            fill_page(page, base);
        if (found)
            self->pages[self->unsought] = self->pages[--self->count];
        work += found ? txfi_page_data_bytes(page) / 4 : 64;
    }
    txf_budget_report(&permit, work);
}

static const txf_page *finest_page(const request *self)
{
    const txf_page *finest = self->pages[0];
    for (uint32_t i = 1; i < self->count; i++)
        if (self->pages[i]->level < finest->level)
            finest = self->pages[i];
    return finest;
}

// The levels for a new pass: those that are wanted now, and those that are likely to be soon.
static txfi_pass_desc choose_levels(const request *self, txfi_job *job, const txf_page *page)
{
    const txf_load *load = self->load;
    uint32_t width = load->width, height = load->height, hint = TXFI_MIN(load->wanted_size, TXF_MAX_SIZE);
    // Trilinear filtering reads a level of up to twice the size on screen.
    uint32_t wanted = hint > 0 ? TXFI_MIN(page->level, txf_level_fitting(width, height, 2 * hint - 1)) : page->level;
    uint32_t cheap = txf_level_fitting(width, height, hint > 0 ? TXFI_MIN(4 * hint, TXF_TILE_SIZE) : TXF_TILE_SIZE);
    txfi_recipe recipe = txfi_recipe_of(&job->picture.decoder.header, page->level);

    uint32_t finest = TXFI_MIN(wanted, cheap);
    if (wanted < txf_level_fitting(width, height, SCREEN_SIDE) && !may_be_base(page) && page != &self->plain)
        finest = 0;
    else if (recipe.first < txf_level_fitting(width, height, 4 * SCREEN_SIDE)) // So slow that one pass must do.
        finest = TXFI_MIN(finest, txf_level_fitting(width, height, SCREEN_SIDE));
    job->wanted_level = wanted;
    uint32_t coarsest = self->errand->plain_level ? self->plain.level : txf_level_fitting(width, height, TXF_BASE_SIZE);
    return (txfi_pass_desc){
        .finest = self->errand->thrifty ? page->level : TXFI_MAX(finest, recipe.first),
        .coarsest = TXFI_MIN(recipe.last, TXFI_MAX(page->level, coarsest)),
        .flags = load->flags,
        .data = !txf_format_is_srgb(page->format),
    };
}

// Gives the load its size, or checks the one it has.
static bool adopt_size(request *self, const txfi_job *job)
{
    txf_load *load = self->load;
    txfi_image *image = self->image;
    bool premultiplied = job->picture.decoder.header.alpha && txf_format_is_srgb(finest_page(self)->format) &&
                         !(load->flags & TXF_TEXTURE_OPAQUE);
    if ((load->width != 0 && image->version != 0 && image->version != job->file.version) ||
        txf_load_set_size(load, job->picture.width, job->picture.height,
                          premultiplied ? TXF_TEXTURE_PREMULTIPLIED : 0) != TXF_OK) {
        note_change(self);
        return false;
    }
    image->version = job->file.version;
    self->errand->taken = job->picture.decoder.header.taken;
    self->content = content_of(self);
    size_plain_page(self);
    return true;
}

// Gives the job at least this much room. If the load has to queue for it, the job is closed: one that waits holds no
// file.
static bool find_room(request *self, txfi_job *job, uint64_t room)
{
    txfi_jobs *jobs = &self->images->jobs;
    if (job->room >= room)
        return true;
    txfi_jobs_give_back(jobs, job->room);
    self->claim.room = room;
    self->queued = !txfi_jobs_claim(jobs, &self->claim);
    job->room = self->queued ? 0 : room;
    if (self->queued)
        txfi_job_close(jobs, job);
    return !self->queued;
}

// Starts the pass, if the header has been read. NULL if it fails or has to queue.
static txfi_job *start_job(request *self, txfi_job *job)
{
    txf_images *images = self->images;
    if (!job->described)
        return find_room(self, job, HEADER_ROOM) ? job : NULL;
    if (!adopt_size(self, job)) {
        txfi_job_close(&images->jobs, job);
        return NULL;
    }
    const txf_page *page = finest_page(self);
    txfi_pass_desc desc = choose_levels(self, job, page);
    size_t bytes = txfi_pass_bytes(&job->picture, desc);
    const txfi_header *header = &job->picture.decoder.header;
    bool smallest = txfi_recipe_of(header, desc.finest).shift == header->max_shift;
    if (!find_room(self, job, sizeof *job + bytes + (smallest ? header->least_memory : header->memory)))
        return NULL;

    job->content = self->content;
    job->format = page->format;
    job->memory = txfi_block_take(&images->jobs.spares.blocks, &images->desc.allocator, bytes);
    if (!job->memory)
        txfi_fault_plain(&job->picture.decoder.fault, TXF_ERROR_MEMORY);
    if (!job->memory || txfi_pass_start(&job->pass, &job->picture, &images->colours, desc, job->memory) != TXF_OK) {
        self->fault = job->picture.decoder.fault;
        txfi_job_close(&images->jobs, job);
        return NULL;
    }
    images->passes++;
    images->decoded += !self->image->decoded;
    self->image->decoded = true;
    return job;
}

// Takes `room` that was granted to this load before, or 0.
static txfi_job *open_job(request *self, uint64_t room)
{
    txfi_jobs *jobs = &self->images->jobs;
    txfi_bytes bytes = self->errand->member ? self->errand->member->bytes : self->errand->bytes;
    txfi_job *job = bytes.data ? txfi_job_borrow(jobs, bytes, self->image->version, &self->fault)
                               : txfi_job_open(jobs, self->path, &self->fault);
    if (!job) {
        txfi_jobs_give_back(jobs, room);
        return NULL;
    }
    job->room = room;
    return start_job(self, job);
}

static void find_job(request *self)
{
    txfi_jobs *jobs = &self->images->jobs;
    if (self->job) {
        if (txfi_job_describe(self->job, &self->fault))
            self->job = start_job(self, self->job);
    } else if (self->queued) {
        self->queued = !txfi_jobs_claim(jobs, &self->claim);
        self->job = self->queued ? NULL : open_job(self, self->claim.room);
    } else {
        self->job = self->image->version != 0 ? txfi_job_resume(jobs, self->content, finest_page(self)) : NULL;
        if (self->job)
            adopt_size(self, self->job);
        else
            self->job = open_job(self, 0);
    }
    self->coming = 0;
    for (uint32_t i = 0; self->job && self->job->described && i < self->count; i++)
        self->coming +=
            self->pages[i]->format == self->job->format && txfi_pass_will_make(&self->job->pass, self->pages[i]);
}

// A page that was asked for is encoded straight into staging. It goes to the store as well, since the GPU may drop it
// and want it again.
static void deliver(request *self, txf_page *made)
{
    txfi_job *job = self->job;
    txfi_store *store = self->images->store;
    txfi_store_key key = key_of(self, made);
    size_t size = kept_bytes(made);
    bool plain = self->errand->plain_level && made->level == self->plain.level;
    uint8_t *kept = plain || txfi_store_has(store, key) ? NULL : txfi_allocate(&self->images->desc.allocator, 1, size);
    const txf_page *written = NULL;
    for (uint32_t i = self->count; i-- > 0 && self->coming > 0;) {
        txf_page *page = self->pages[i];
        if (page->tile_x != made->tile_x || page->tile_y != made->tile_y || page->level != made->level ||
            page->format != made->format)
            continue;
        if (plain)
            memcpy(self->errand->texels, job->pass.rgba, TXFI_GATHER_STRIDE * made->rect.height);
        else
            txfi_wide_page_write(self->load, page, job->pass.rgba, TXFI_GATHER_STRIDE);
        written = page;
        self->pages[i] = self->pages[--self->count];
        self->coming--;
    }
    if (kept) {
        made->data = kept;
        if (written)
            memcpy(kept, written->data, txfi_page_data_bytes(made));
        else
            txfi_wide_page_write(self->load, made, job->pass.rgba, TXFI_GATHER_STRIDE);
        memcpy(kept + txfi_page_data_bytes(made), written ? &written->mean : &made->mean,
               size - txfi_page_data_bytes(made));
        bool whole_level = made->rect.x == 0; // A tile has a border.
        bool spare = may_be_base(made) || (whole_level && made->level < job->wanted_level);
        job->pass.work += txfi_store_put(store, key, kept, size, spare) / 4;
    }
}

static bool worth_parking(const request *self)
{
    const txfi_picture *picture = &self->job->picture;
    uint64_t rows_left = (uint64_t)(picture->row_count - picture->rows_read) << self->job->pass.shift;
    return !self->job->lent.data && rows_left * picture->decoder.header.width >= LONG_PASS_PIXELS &&
           !txfi_jobs_crowded(&self->images->jobs);
}

static const txf_work_kind *kind_of(const txfi_job *job)
{
    if (job->picture.codec == &txfi_jpeg_codec)
        return &decoding[job->pass.shift > 0 ? WAY_REDUCED_JPEG : WAY_JPEG];
    return &decoding[job->picture.codec == &txfi_png_codec ? WAY_PNG : WAY_OTHER];
}

static void run_job(request *self)
{
    txfi_job *job = self->job;
    txf_permit permit = txf_budget_ask(self->load->budget, kind_of(job));
    if (permit.units == 0)
        return;
    uint64_t before = job->pass.work;
    txf_page made = {.format = job->format};
    while ((self->outcome = txfi_pass_run(&job->pass, before + permit.units, &made)) == TXFI_PROGRESS_PAGE)
        deliver(self, &made);
    txf_budget_report(&permit, job->pass.work - before);
    self->over = self->outcome != TXFI_PROGRESS_PAUSED || (self->coming == 0 && worth_parking(self));
}

static void leave_job(request *self)
{
    txfi_job *job = self->job;
    const txfi_decoder *decoder = &job->picture.decoder;
    self->fault = decoder->fault;
    self->errand->damage = decoder->damage;
    if (decoder->damage.result != TXF_OK && !self->image->damage_reported)
        txfi_fault_describe(&decoder->damage, self->path, self->load->message, sizeof self->load->message);
    if (self->outcome == TXFI_PROGRESS_PAUSED)
        txfi_job_park(&self->images->jobs, job);
    else
        txfi_job_close(&self->images->jobs, job);
    self->job = NULL;
    self->over = false;
    look_for_change(self);
}

// False if there was no time for it.
static bool do_whole(request *self, const txf_work_kind *kind, void (*work)(request *))
{
    txf_permit permit = txf_budget_ask(self->load->budget, kind);
    if (permit.units > 0)
        work(self);
    txf_budget_report(&permit, permit.units);
    return permit.units > 0;
}

txf_step txfi_load_fail(txf_load *load, const char *path, const txfi_fault *fault)
{
    char text[TXF_LOAD_MESSAGE_SIZE];
    txfi_fault_describe(fault, path, text, sizeof text);
    return txf_load_fail(load, fault->result, "%s", text);
}

static txf_step end(request *self)
{
    txf_images *images = self->images;
    txf_load *load = self->load;
    if (self->queued)
        txfi_jobs_withdraw(&images->jobs, &self->claim);
    if (self->job && self->job->described && !self->job->lent.data &&
        (!self->over || self->outcome == TXFI_PROGRESS_PAUSED))
        txfi_job_park(&images->jobs, self->job);
    else
        txfi_job_close(&images->jobs, self->job);
    if (self->fault.result != TXF_OK)
        txfi_load_fail(load, self->path, &self->fault);
    else if (load->message[0] && !txf_load_cancelled(load))
        self->image->damage_reported = true;
    txfi_release(&images->desc.allocator, self);
    return TXF_STEP_DONE;
}

txf_step txfi_request_step(request *self)
{
    if (txf_load_cancelled(self->load) || self->fault.result != TXF_OK)
        return end(self);

    if (self->load->budget) // Elsewhere, the time that freeing takes holds nobody up.
        self->images->jobs.spares.blocks.limit = self->images->desc.decoder_bytes / 3 * 2;
    txfi_extraction *member = self->errand->member;
    if (member && !member->bytes.data && self->unsought == 0 && self->count > 0) {
        txf_step next = txfi_extract_step(member, self->load, &self->fault);
        return next == TXF_STEP_DONE ? TXF_STEP_MORE : next;
    }
    bool tried = true;
    if (self->unsought > 0)
        serve_from_store(self);
    else if (self->over)
        do_whole(self, &closing, leave_job);
    else if (self->job && self->job->described)
        run_job(self);
    else if (self->count > 0)
        tried = do_whole(self, &opening, find_job);

    if (self->fault.result != TXF_OK || (self->count == 0 && !self->job))
        return end(self);
    if (self->queued)
        self->errand->bytes = (txfi_bytes){0}; // Thousands may wait.
    if (self->job && !self->over && self->job->picture.decoder.waiting)
        return TXF_STEP_POLL;
    return self->queued && tried ? TXF_STEP_WAIT : TXF_STEP_MORE;
}
