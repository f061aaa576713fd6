// The order of work: index a window of the scan, decode its MCUs in batches, and colour each finished row of them.
#include "images/jpeg/reduced.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "images/jpeg/reduced_blocks.h"
#include "images/jpeg/reduced_colour.h"
#include "images/jpeg/reduced_index.h"

enum {
    STEP_BLOCKS = 4096,       // A step ends once it has decoded this many,
    STEP_PIXEL_BYTES = 65536, // or has made about this much.
    ROW_MARGIN = 64,          // Before each row of samples.
    SPARE_ROWS = 4,           // Two for each chroma plane, to enlarge it in.
};

typedef enum stage { STAGE_IDLE, STAGE_OPEN, STAGE_DECODING } stage;

// Where decoding has come to.
typedef struct progress {
    uint32_t column, row;    // The next MCU.
    uint32_t indexed, taken; // MCUs of the index: those that hold, and those decoded.
    uint32_t until_restart;  // MCUs.
    bool odd_padding;        // The index has been misled by the bits before a restart marker.
    uint32_t next_pixel_row;
} progress;

struct txfi_reduced {
    txf_allocator allocator;
    const txfi_index_kernel *indexer;
    const txfi_blocks_kernel *blocks;
    const txfi_colour_kernel *colour;
    // Allocated apart, each with its buffer last, so that a sanitizer would see an overrun.
    txfi_stream *stream;
    txfi_index *index;
    txfi_batch *batch;
    uint8_t *memory; // For all the rows below.
    size_t memory_size;

    stage stage;
    progress at;
    uint32_t width, height; // Reduced.
    uint32_t mcu_columns, mcu_rows;
    uint32_t mcu_height;                 // In pixels.
    uint32_t chroma_across, chroma_down; // Pixels for each chroma sample.
    // Above each plane is the last row of the MCUs before.
    txfi_plane planes[TXFI_MAX_COMPONENTS];
    uint8_t *spare[SPARE_ROWS];
    uint8_t *pixels;
    size_t pixel_stride;
    uint32_t pixel_rows;

    txfi_frame frame;
    txfi_tables tables[TXFI_MAX_COMPONENTS];
};

txfi_reduced *txfi_reduced_create(const txf_allocator *allocator, txfi_isa isa)
{
    // Not zeroed: a small file touches little of it.
    txfi_reduced *decoder = txfi_allocate(allocator, 1, sizeof *decoder);
    if (!decoder)
        return NULL;
    memset(decoder, 0, offsetof(txfi_reduced, frame));
    decoder->allocator = *allocator;
    decoder->indexer = TXFI_KERNEL(txfi_index_kernel, isa);
    decoder->blocks = TXFI_KERNEL(txfi_blocks_kernel, isa);
    decoder->colour = TXFI_KERNEL(txfi_colour_kernel, isa);
    for (uint32_t i = 0; i < TXFI_MAX_COMPONENTS; i++)
        decoder->tables[i].dc.dc_advance = 0;
    decoder->stream = txfi_allocate(allocator, 1, sizeof *decoder->stream);
    decoder->index = txfi_allocate(allocator, 1, sizeof *decoder->index);
    decoder->batch = txfi_allocate(allocator, 1, sizeof *decoder->batch);
    if (!decoder->stream || !decoder->index || !decoder->batch) {
        txfi_reduced_destroy(decoder);
        return NULL;
    }
    return decoder;
}

void txfi_reduced_destroy(txfi_reduced *decoder)
{
    if (!decoder)
        return;
    txf_allocator allocator = decoder->allocator;
    txfi_release(&allocator, decoder->memory);
    txfi_release(&allocator, decoder->batch);
    txfi_release(&allocator, decoder->index);
    txfi_release(&allocator, decoder->stream);
    txfi_release(&allocator, decoder);
}

size_t txfi_reduced_bytes(const txfi_reduced *decoder)
{
    return sizeof *decoder + sizeof *decoder->stream + sizeof *decoder->index + sizeof *decoder->batch +
           decoder->memory_size;
}

txf_result txfi_reduced_open(txfi_reduced *decoder, const txfi_reduced_input *input, txfi_reduced_info *info)
{
    decoder->stage = STAGE_IDLE;
    txfi_stream_open(decoder->stream, input);
    if (!txfi_frame_read(&decoder->frame, decoder->stream))
        return decoder->stream->read_result == TXF_OK ? TXF_ERROR_UNSUPPORTED : decoder->stream->read_result;
    decoder->stage = STAGE_OPEN;
    *info = decoder->frame.info;
    return TXF_OK;
}

// Components with the same codes share their tables.
static const txfi_tables *tables_for(txfi_reduced *decoder, uint32_t component)
{
    const txfi_frame *frame = &decoder->frame;
    const txfi_huffman_spec *dc = &frame->dc[frame->components[component].dc];
    const txfi_huffman_spec *ac = frame->info.progressive ? NULL : &frame->ac[frame->components[component].ac];
    for (uint32_t i = 0; i < component; i++) {
        if (txfi_tables_match(decoder->planes[i].tables, dc, ac))
            return decoder->planes[i].tables;
    }
    if (!txfi_tables_match(&decoder->tables[component], dc, ac))
        txfi_tables_make(&decoder->tables[component], dc, ac);
    return &decoder->tables[component];
}

static void prepare_planes(txfi_reduced *decoder, uint32_t side)
{
    const txfi_frame *frame = &decoder->frame;
    const txfi_frame_component *luma = &frame->components[0];
    const txfi_frame_component *chroma = &frame->components[frame->component_count - 1];
    // Subsampled chroma keeps more terms, as far as both directions can use them. Interpolation does the rest.
    uint32_t across = luma->across / chroma->across;
    uint32_t down = luma->down / chroma->down;
    uint32_t finer = frame->info.progressive ? 1 : TXFI_MIN(across, down);
    decoder->chroma_across = across / finer;
    decoder->chroma_down = down / finer;

    const txfi_tables *block_tables[TXFI_MAX_MCU_BLOCKS];
    uint32_t block = 0;
    for (uint32_t i = 0; i < frame->component_count; i++) {
        const txfi_frame_component *component = &frame->components[i];
        txfi_plane *plane = &decoder->planes[i];
        plane->tables = tables_for(decoder, i);
        plane->across = component->across;
        plane->down = component->down;
        plane->first_block = block;
        plane->side = i ? side * finer : side;
        plane->prediction = 0;
        decoder->blocks->prepare(plane, frame->quantisers[component->quantiser], frame->dc_shift);
        while (block < plane->first_block + plane->across * plane->down)
            block_tables[block++] = plane->tables;
    }
    decoder->indexer->prepare(decoder->index, block_tables, frame->mcu_blocks);
}

static bool place_rows(txfi_reduced *decoder)
{
    uint32_t planes = decoder->frame.component_count;
    uint32_t samples = decoder->mcu_columns * decoder->planes[0].across * decoder->planes[0].side;
    size_t stride = ROW_MARGIN + txfi_round_up(samples, TXFI_COLOUR_RUN) + TXFI_TILE_BLOCKS * 8;
    size_t plane_size = (decoder->mcu_height + 1) * stride;
    decoder->pixel_stride = (size_t)txfi_round_up(decoder->width, TXFI_COLOUR_RUN) * 4;
    decoder->pixel_rows = TXFI_MAX(decoder->mcu_height + 1, (uint32_t)(STEP_PIXEL_BYTES / decoder->pixel_stride));
    size_t pixels_size = TXFI_MAX(decoder->pixel_rows * decoder->pixel_stride, STEP_PIXEL_BYTES);
    size_t size = ROW_MARGIN + planes * plane_size + SPARE_ROWS * stride + pixels_size;
    if (size > decoder->memory_size) {
        txfi_release(&decoder->allocator, decoder->memory);
        decoder->memory = txfi_allocate_zeroed(&decoder->allocator, 1, size);
        decoder->memory_size = decoder->memory ? size : 0;
        if (!decoder->memory)
            return false;
    }
    uint8_t *next = decoder->memory + (0 - (uintptr_t)decoder->memory) % ROW_MARGIN;
    for (uint32_t i = 0; i < planes; i++, next += plane_size) {
        decoder->planes[i].samples = next + stride + ROW_MARGIN;
        decoder->planes[i].stride = stride;
    }
    for (uint32_t i = 0; i < SPARE_ROWS; i++, next += stride)
        decoder->spare[i] = next + ROW_MARGIN;
    decoder->pixels = next;
    return true;
}

txf_result txfi_reduced_start(txfi_reduced *decoder, uint32_t shift)
{
    if (decoder->stage != STAGE_OPEN)
        return TXF_ERROR_ARGUMENT;
    const txfi_frame *frame = &decoder->frame;
    if (shift > 3 || shift < (frame->info.progressive ? 3U : 1U))
        return TXF_ERROR_UNSUPPORTED;
    uint32_t side = 8U >> shift;
    decoder->width = txfi_divide_up(frame->info.width, 1U << shift);
    decoder->height = txfi_divide_up(frame->info.height, 1U << shift);
    decoder->mcu_columns = txfi_divide_up(frame->info.width, 8U * frame->components[0].across);
    decoder->mcu_rows = txfi_divide_up(frame->info.height, 8U * frame->components[0].down);
    decoder->mcu_height = side * frame->components[0].down;
    prepare_planes(decoder, side);
    if (!place_rows(decoder))
        return TXF_ERROR_MEMORY;
    decoder->at = (progress){.until_restart = frame->restart_interval ? frame->restart_interval : UINT32_MAX};
    decoder->index->starts[0] = 0;
    decoder->stage = STAGE_DECODING;
    return TXF_OK;
}

// Row `y` of a plane, counted from the top of the picture. It is in the current MCUs, or just above them.
static uint8_t *plane_row(const txfi_reduced *decoder, const txfi_plane *plane, uint32_t y)
{
    ptrdiff_t top = (ptrdiff_t)decoder->at.row * plane->down * plane->side;
    return plane->samples + ((ptrdiff_t)y - top) * (ptrdiff_t)plane->stride;
}

// A chroma plane's samples for each pixel of row `y`.
static const uint8_t *chroma_row(const txfi_reduced *decoder, uint32_t component, uint32_t y)
{
    const txfi_plane *plane = &decoder->planes[component];
    uint8_t *const *spare = &decoder->spare[2 * (component - 1)];
    uint8_t *row = plane_row(decoder, plane, y / decoder->chroma_down);
    if (decoder->chroma_down == 2) {
        uint32_t other = y % 2 ? TXFI_MIN(y + 1, decoder->height - 1) : TXFI_MAX(y, 1) - 1;
        decoder->colour->blend(spare[0], row, plane_row(decoder, plane, other / 2),
                               txfi_divide_up(decoder->width, decoder->chroma_across));
        row = spare[0];
    }
    for (uint32_t across = decoder->chroma_across; across > 1; across /= 2) {
        uint8_t *wider = spare[row == spare[0]];
        decoder->colour->widen(wider, row, txfi_divide_up(decoder->width, across));
        row = wider;
    }
    return row;
}

static void finish_mcu_row(txfi_reduced *decoder, txfi_reduced_rows *rows)
{
    progress *at = &decoder->at;
    rows->finished = at->row + 1 == decoder->mcu_rows;
    // Interpolating down needs the next MCUs, so the last row waits for them.
    uint32_t waiting = decoder->chroma_down - 1;
    uint32_t end = rows->finished ? decoder->height : (at->row + 1) * decoder->mcu_height - waiting;
    for (; at->next_pixel_row < end; at->next_pixel_row++) {
        uint32_t y = at->next_pixel_row;
        uint8_t *pixels = rows->pixels + rows->count++ * rows->stride;
        const uint8_t *luma = plane_row(decoder, &decoder->planes[0], y);
        if (decoder->frame.info.grey)
            decoder->colour->from_grey(pixels, luma, decoder->width);
        else
            decoder->colour->from_ycbcr(pixels, luma, chroma_row(decoder, 1, y), chroma_row(decoder, 2, y),
                                        decoder->width);
    }
    for (uint32_t i = 0; waiting && i < decoder->frame.component_count; i++) {
        const txfi_plane *plane = &decoder->planes[i];
        memcpy(plane->samples - plane->stride, plane->samples + (plane->down * plane->side - 1) * plane->stride,
               decoder->width);
    }
    at->column = 0;
    at->row++;
}

// Moves the start of MCU `mcu` of the index past the restart marker that is due there, and drops the rest of the index
// if that did not foresee it. TXF_ERROR_AGAIN if the marker is not in the window yet.
static txf_result pass_restart(txfi_reduced *decoder, uint32_t mcu)
{
    txfi_stream *stream = decoder->stream;
    uint32_t *start = &decoder->index->starts[mcu * decoder->frame.mcu_blocks];
    bool in_window = stream->restart_at < stream->restart_count;
    uint32_t marker = in_window ? stream->restarts[stream->restart_at] : stream->size * 8;
    if (*start != marker + TXFI_RESTART_BITS) {
        if (*start > marker || marker - *start >= 8)
            return TXF_ERROR_CORRUPT;
        decoder->at.odd_padding |= decoder->at.indexed > mcu;
        decoder->at.indexed = mcu;
        if (!in_window)
            return stream->ending == TXF_OK ? TXF_ERROR_AGAIN : stream->ending;
        *start = marker + TXFI_RESTART_BITS;
    }
    stream->restart_at++;
    decoder->at.until_restart = decoder->frame.restart_interval;
    return TXF_OK;
}

// Sets the batch to as many of the next `most` MCUs as agree with the restart markers.
static txf_result check_restarts(txfi_reduced *decoder, uint32_t most)
{
    progress *at = &decoder->at;
    txfi_batch *batch = decoder->batch;
    const txfi_stream *stream = decoder->stream;
    memset(batch->restarts, 0, most);
    for (batch->mcus = 0; batch->mcus < most;) {
        uint32_t mcu = at->taken + batch->mcus;
        if (at->until_restart == 0) {
            txf_result result = pass_restart(decoder, mcu);
            if (result != TXF_OK || at->indexed == mcu)
                return result == TXF_ERROR_AGAIN ? TXF_OK : result;
        }
        batch->restarts[batch->mcus] = at->until_restart == decoder->frame.restart_interval;
        uint32_t run = TXFI_MIN(most - batch->mcus, at->until_restart);
        uint32_t last_start = decoder->index->starts[(mcu + run) * batch->mcu_blocks - 1];
        if (stream->restart_at < stream->restart_count && last_start >= stream->restarts[stream->restart_at])
            return TXF_ERROR_CORRUPT;
        at->until_restart -= run;
        batch->mcus += run;
    }
    return TXF_OK;
}

static txf_result decode_batch(txfi_reduced *decoder, txfi_reduced_rows *rows)
{
    progress *at = &decoder->at;
    txfi_batch *batch = decoder->batch;
    batch->bytes = decoder->stream->bytes;
    batch->mcu_blocks = decoder->frame.mcu_blocks;
    batch->starts = decoder->index->starts + at->taken * batch->mcu_blocks;
    batch->column = at->column;
    uint32_t most = TXFI_BATCH_BLOCKS / decoder->planes[0].down / decoder->planes[0].across;
    most = TXFI_MIN(most, TXFI_MIN(decoder->mcu_columns - at->column, at->indexed - at->taken));
    txf_result result = check_restarts(decoder, most);
    if (result != TXF_OK)
        return result;
    for (uint32_t i = 0; i < decoder->frame.component_count; i++)
        decoder->blocks->decode(&decoder->planes[i], batch);
    at->taken += batch->mcus;
    at->column += batch->mcus;
    if (at->column == decoder->mcu_columns)
        finish_mcu_row(decoder, rows);
    return TXF_OK;
}

static txf_result index_more(txfi_reduced *decoder)
{
    progress *at = &decoder->at;
    txfi_index *index = decoder->index;
    txfi_stream *stream = decoder->stream;
    uint32_t position = index->starts[at->taken * decoder->frame.mcu_blocks];
    at->indexed = at->taken = 0;
    index->starts[0] = position;
    // The index may have passed the marker, which the window must not drop before it is counted.
    txf_result result = at->until_restart ? TXF_OK : pass_restart(decoder, 0);
    if (result != TXF_OK && result != TXF_ERROR_AGAIN)
        return result;
    if (stream->restart_at < stream->restart_count && stream->restarts[stream->restart_at] < index->starts[0])
        return TXF_ERROR_CORRUPT;
    index->starts[0] = txfi_stream_advance(stream, index->starts[0]);
    if (result == TXF_ERROR_AGAIN)
        return TXF_OK;

    uint32_t remaining = (decoder->mcu_rows - at->row) * decoder->mcu_columns - at->column;
    decoder->indexer->find(index, stream, index->starts[0], at->odd_padding ? at->until_restart : remaining);
    at->indexed = index->mcus;
    if (index->mcus)
        return TXF_OK;
    return index->blocked ? TXF_ERROR_CORRUPT : stream->ending;
}

txf_result txfi_reduced_step(txfi_reduced *decoder, txfi_reduced_rows *rows)
{
    progress *at = &decoder->at;
    *rows = (txfi_reduced_rows){
        .pixels = decoder->pixels,
        .stride = decoder->pixel_stride,
        .width = decoder->width,
        .first = at->next_pixel_row,
    };
    if (decoder->stage != STAGE_DECODING)
        return TXF_ERROR_ARGUMENT;
    txf_result result = at->taken == at->indexed ? index_more(decoder) : TXF_OK;
    for (uint32_t blocks = 0; result == TXF_OK && at->taken < at->indexed && blocks < STEP_BLOCKS && !rows->finished &&
                              rows->count + decoder->mcu_height < decoder->pixel_rows;) {
        result = decode_batch(decoder, rows);
        blocks += decoder->batch->mcus * decoder->frame.mcu_blocks;
    }
    if (result != TXF_OK || rows->finished)
        decoder->stage = STAGE_IDLE;
    return result;
}
