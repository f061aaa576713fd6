// The texels of a .drft's latents. A file holds only level 0, so one pass over it checks the tiles' hashes and makes
// the other levels. A streamed latent keeps those in memory, and reads each page of level 0 from the file.
#include "base/memory.h"
#include "base/numbers.h"
#include "material/drft/drft.h"
#include "material/latent.h"
#include "pixels/gather.h"

#include <stdio.h>
#include <string.h>

// A piece is some rows of one tile: this many bytes at most, unless one row has more.
enum { PIECE_BYTES = 256 << 10, PIECE_COST = 1024 };

static const txf_work_kind reading = {.least = 16 << 10, .most = PIECE_BYTES};

typedef struct window {
    uint8_t *bytes;
    uint64_t start, size; // In the payload.
} window;

typedef struct job {
    txfi_drft *drft;
    txfi_dtex *dtex;
    txf_load *load; // NULL for a caller who waits.
    txf_result result;
    char cause[TXF_CAUSE_SIZE];

    // Tiles mostly follow one another, but a shared one lies behind: reading it must not lose what was read ahead.
    window ahead, behind;
    uint32_t window_bytes, piece_rows;
    txf_read read;
    window *filling;

    txf_latent made; // Its plane's scale is 1 if level 0 is not kept.
    bool passing;
    uint8_t *ring; // Row Y of level 0 is row Y % ring_rows.
    uint32_t ring_rows;
    uint32_t rows_read, rows_halved, column;
    uint64_t *hashes; // So far, of each tile in a row of them.

    txf_page *page;
    uint32_t x, y; // In the page.
} job;

static void fail(job *state, txf_result result, const char *cause)
{
    state->result = result;
    (void)snprintf(state->cause, sizeof state->cause, "%s", cause ? cause : txf_result_text(result));
}

static void wake(void *load)
{
    txf_load_wake(load);
}

// False while a read is under way, or if it failed.
static bool collect(job *state)
{
    if (!state->filling)
        return true;
    if (!state->load)
        (void)txf_read_wait(&state->read);
    if (!txf_read_done(&state->read))
        return false;
    if (state->read.result == TXF_OK)
        state->filling->size = state->read.size;
    else // The tables are those of the old file, so starting afresh would not help.
        fail(state, state->read.result == TXF_ERROR_CHANGED ? TXF_ERROR_IO : state->read.result, state->read.cause);
    state->filling = NULL;
    return state->result == TXF_OK;
}

static const uint8_t *held(const window *in, uint64_t start, uint64_t size)
{
    return start >= in->start && start + size <= in->start + in->size ? in->bytes + (start - in->start) : NULL;
}

// Rows of a tile, or NULL until they have come. `reach` is how many such pieces to read if they lie ahead.
static const uint8_t *fetch(job *state, uint32_t tile, uint32_t first_row, uint32_t rows, uint32_t reach)
{
    const txfi_dtex *dtex = state->dtex;
    uint64_t row_bytes = (uint64_t)txfi_dtex_tile(&dtex->grid, tile).width * dtex->grid.components;
    uint64_t start = (dtex->tile_table ? dtex->tile_table[tile] : 0) + first_row * row_bytes;
    uint64_t size = rows * row_bytes;
    if (!collect(state))
        return NULL;
    const uint8_t *bytes = held(&state->ahead, start, size);
    bytes = bytes ? bytes : held(&state->behind, start, size);
    if (bytes)
        return bytes;
    window *into = start >= state->ahead.start ? &state->ahead : &state->behind;
    if (into == &state->ahead)
        size = TXFI_MIN(TXFI_MIN(size * reach, state->window_bytes), dtex->payload_size - start);
    *into = (window){into->bytes, start, 0};
    state->filling = into;
    state->read = (txf_read){.offset = dtex->payload_offset + start,
                             .size = (size_t)size,
                             .data = into->bytes,
                             .notify = state->load ? wake : NULL,
                             .user = state->load};
    txf_file_read(state->drft->file, &state->read);
    return collect(state) ? into->bytes : NULL;
}

static uint8_t *row_of(const job *state, uint32_t level, uint32_t y)
{
    size_t row_bytes = (size_t)txf_level_size(state->made.width, level) * state->dtex->grid.components;
    if (level == 0)
        return state->ring + y % state->ring_rows * row_bytes;
    return (uint8_t *)txfi_writable(state->made.planes[0].texels) + txf_latent_texel_offset(&state->made, 0, level) +
           y * row_bytes;
}

// Makes every coarser row that this row of level 0 completes.
static void halve_row(const job *state, uint32_t y)
{
    const txf_latent *made = &state->made;
    for (uint32_t level = 0; level + 1 < made->level_count; level++, y /= 2) {
        if (y % 2 == 0 && txf_level_size(made->height, level) > 1)
            break;
        txfi_row_halve(row_of(state, level, y / 2 * 2), row_of(state, level, y), txf_level_size(made->width, level),
                       made->planes[0].components, row_of(state, level + 1, y / 2));
    }
}

static void check_hash(job *state, uint32_t tile, const uint8_t *bytes, size_t size, bool first, bool last)
{
    const txfi_dtex *dtex = state->dtex;
    uint64_t *hash = &state->hashes[state->column];
    *hash = txfi_tile_hash_more(first ? TXFI_TILE_HASH_START : *hash, bytes, size);
    const uint32_t *words = dtex->tile_table + 2 * ((size_t)dtex->grid.across * dtex->grid.down + tile);
    if (last && *hash != ((uint64_t)words[0] << 32 | words[1])) {
        state->result = TXF_ERROR_CORRUPT;
        (void)snprintf(state->cause, sizeof state->cause, "tile %u does not match its hash", tile);
    }
}

// Each of these does one piece of work, and returns its cost: 0 if it must wait, or has failed.
static size_t pass_on(job *state)
{
    const txfi_dtex_grid *grid = &state->dtex->grid;
    if (state->rows_halved < state->rows_read) {
        halve_row(state, state->rows_halved++);
        state->passing = state->rows_halved < grid->height;
        return (size_t)grid->width * grid->components + 32;
    }
    uint32_t number = state->rows_read / grid->tile_height * grid->across + state->column;
    txf_rect tile = txfi_dtex_tile(grid, number);
    uint32_t first = state->rows_read - (uint32_t)tile.y;
    uint32_t rows = TXFI_MIN(tile.height - first, state->piece_rows);
    const uint8_t *bytes = fetch(state, number, first, rows, rows == tile.height ? PIECE_BYTES : 1);
    if (!bytes)
        return 0;
    size_t row_bytes = (size_t)tile.width * grid->components;
    for (uint32_t y = 0; y < rows; y++)
        memcpy(row_of(state, 0, state->rows_read + y) + (size_t)tile.x * grid->components, bytes + y * row_bytes,
               row_bytes);
    if (state->dtex->tile_table)
        check_hash(state, number, bytes, rows * row_bytes, first == 0, first + rows == tile.height);
    state->column = (state->column + 1) % grid->across;
    state->rows_read += state->column == 0 ? rows : 0;
    return rows * row_bytes + PIECE_COST;
}

// How many texels of a span, from `index` on and at most `most`, follow one another in one tile.
static uint32_t run_length(txfi_span span, uint32_t index, uint32_t tile_size, uint32_t most)
{
    uint32_t first = txfi_span_at(span, index);
    uint32_t length = 1;
    while (length < most && index + length < span.length && (first + length) % tile_size != 0 &&
           txfi_span_at(span, index + length) == first + length)
        length++;
    return length;
}

static size_t page_on(job *state)
{
    const txfi_dtex_grid *grid = &state->dtex->grid;
    txf_rect rect = state->page->rect;
    txfi_span across = {rect.x, rect.width, grid->width, state->load->flags & TXF_TEXTURE_WRAP_U, false};
    txfi_span down = {rect.y, rect.height, grid->height, state->load->flags & TXF_TEXTURE_WRAP_V, false};
    uint32_t left = txfi_span_at(across, state->x);
    uint32_t top = txfi_span_at(down, state->y);
    uint32_t columns = run_length(across, state->x, grid->tile_width, TXF_PAGE_SIZE);
    uint32_t rows = run_length(down, state->y, grid->tile_height, state->piece_rows);
    uint32_t number = top / grid->tile_height * grid->across + left / grid->tile_width;
    txf_rect tile = txfi_dtex_tile(grid, number);
    const uint8_t *bytes =
        fetch(state, number, top - (uint32_t)tile.y, rows, 1 + (rect.width - state->x) / grid->tile_width);
    if (!bytes)
        return 0;
    for (size_t y = 0; y < rows; y++)
        txfi_texels_widen(bytes + (y * tile.width + left - (uint32_t)tile.x) * grid->components, grid->components,
                          columns, (uint8_t *)state->page->data + 4 * ((state->y + y) * rect.width + state->x));
    state->x = (state->x + columns) % rect.width;
    state->y = state->x == 0 ? (state->y + rows) % rect.height : state->y;
    if (state->x == 0 && state->y == 0) {
        state->page = state->page->next;
        state->ahead.start = state->ahead.size = 0;
    }
    return (size_t)4 * rows * columns + PIECE_COST;
}

// `made` is set, and has texels. False if memory runs out.
static bool job_prepare(job *state)
{
    const txfi_dtex_grid *grid = &state->dtex->grid;
    const txf_allocator *allocator = &state->drft->allocator;
    uint32_t row_bytes = grid->tile_width * grid->components;
    state->piece_rows = txfi_clamp(PIECE_BYTES / row_bytes, 1, grid->tile_height);
    state->window_bytes = (uint32_t)TXFI_MIN(TXFI_MAX(row_bytes, PIECE_BYTES), state->dtex->payload_size);
    if (state->passing || state->made.planes[0].scale > 0) {
        state->ahead.bytes = txfi_allocate(allocator, 2, state->window_bytes);
        if (!state->ahead.bytes)
            return false;
        state->behind.bytes = state->ahead.bytes + state->window_bytes;
    }
    if (!state->passing)
        return true;
    bool kept = state->made.planes[0].scale == 0;
    state->ring_rows = kept ? grid->height : state->piece_rows + 1;
    size_t ring_bytes = kept ? 0 : (size_t)state->ring_rows * grid->width * grid->components;
    state->hashes = txfi_allocate(allocator, 1, grid->across * sizeof(uint64_t) + ring_bytes);
    if (state->hashes)
        state->ring = kept ? txfi_writable(state->made.planes[0].texels) : (void *)(state->hashes + grid->across);
    return state->hashes != NULL;
}

static void job_clear(const job *state)
{
    txfi_release(&state->drft->allocator, state->ahead.bytes);
    txfi_release(&state->drft->allocator, state->hashes);
}

txf_result txfi_drft_read_latent(txfi_drft *drft, uint32_t number, const txf_latent *into,
                                 char cause[TXFI_DRFT_CAUSE_SIZE])
{
    job state = {.drft = drft, .dtex = &drft->textures[number], .made = *into, .passing = true};
    if (!job_prepare(&state))
        fail(&state, TXF_ERROR_MEMORY, NULL);
    while (state.passing && state.result == TXF_OK)
        pass_on(&state);
    job_clear(&state);
    (void)snprintf(cause, TXFI_DRFT_CAUSE_SIZE, "DTEX chunk %u: %s", number, state.cause);
    return state.result;
}

static void begin_load(job *state)
{
    txfi_drft *drft = state->drft;
    txf_latent_plane *plane = &state->made.planes[0];
    state->made = state->dtex->material->latents[0];
    plane->scale = state->made.width > TXF_TILE_SIZE || state->made.height > TXF_TILE_SIZE;
    pthread_mutex_lock(&drft->lock);
    state->dtex->loads++;
    plane->texels = state->dtex->levels;
    pthread_mutex_unlock(&drft->lock);
    state->passing = !plane->texels;
    if (state->passing)
        plane->texels =
            txfi_allocate(&drft->allocator, 1, txf_latent_texel_offset(&state->made, 0, state->made.level_count));
    if (!plane->texels || !job_prepare(state))
        fail(state, TXF_ERROR_MEMORY, NULL);
}

static txf_step end_load(job *state)
{
    txfi_drft *drft = state->drft;
    txf_load *load = state->load;
    void *levels = txfi_writable(state->made.planes[0].texels);
    pthread_mutex_lock(&drft->lock);
    state->dtex->loads--;
    if (!state->dtex->levels && !state->passing)
        state->dtex->levels = levels;
    bool kept = state->dtex->levels == levels;
    pthread_mutex_unlock(&drft->lock);
    txfi_release(&drft->allocator, kept ? NULL : levels);
    if (state->result != TXF_OK)
        txf_load_fail(load, state->result, "%s: DTEX chunk %u: %s", txf_file_name(drft->file), (uint32_t)load->key,
                      state->cause);
    job_clear(state);
    txfi_release(&drft->allocator, state);
    load->state = NULL;
    return TXF_STEP_DONE;
}

static bool needs_file(const job *state)
{
    return state->result == TXF_OK && state->page &&
           (state->passing || state->page->level < state->made.planes[0].scale);
}

static void advance(job *state)
{
    if (!needs_file(state)) {
        if (txfi_load_page(state->load, &state->made, state->page))
            state->page = state->page->next;
        return;
    }
    txf_permit permit = txf_budget_ask(state->load->budget, &reading);
    size_t done = 0;
    for (size_t cost = 1; cost > 0 && done < permit.units && needs_file(state); done += cost)
        cost = state->passing ? pass_on(state) : page_on(state);
    txf_budget_report(&permit, done);
}

static txf_step step(void *user, txf_load *load)
{
    txfi_drft *drft = user;
    job *state = load->state;
    if (!state) {
        if (load->key >= drft->count || !txfi_load_fits(load, drft->textures[load->key].material->latents))
            return txf_load_fail(load, TXF_ERROR_ARGUMENT, "%s: a latent was added with another key, size or format",
                                 txf_file_name(drft->file));
        load->state = state = txfi_allocate(&drft->allocator, 1, sizeof *state);
        if (!state)
            return txf_load_fail(load, TXF_ERROR_MEMORY, "%s: out of memory", txf_file_name(drft->file));
        *state = (job){.drft = drft, .dtex = &drft->textures[load->key], .load = load, .page = load->pages};
        begin_load(state);
    }
    if (state->result == TXF_OK && txf_load_cancelled(load)) {
        fail(state, TXF_ERROR_CANCELLED, NULL);
        if (state->filling)
            txf_read_cancel(&state->read);
    }
    if (state->result == TXF_OK && state->page)
        advance(state);
    if (state->filling && !txf_read_done(&state->read))
        return TXF_STEP_WAIT;
    return state->result == TXF_OK && state->page ? TXF_STEP_MORE : end_load(state);
}

// Another texture may stream the same latent. If so its next load makes the levels again.
static void release(void *user, uint64_t key)
{
    txfi_drft *drft = user;
    if (key >= drft->count)
        return;
    txfi_dtex *dtex = &drft->textures[key];
    pthread_mutex_lock(&drft->lock);
    if (dtex->loads == 0) {
        txfi_release(&drft->allocator, dtex->levels);
        dtex->levels = NULL;
    }
    pthread_mutex_unlock(&drft->lock);
}

txf_source txfi_drft_source(txfi_drft *drft)
{
    return (txf_source){.step = step, .release = release, .user = drft};
}
