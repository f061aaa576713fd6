#include "pixels/sharp.h"

#include "base/numbers.h"
#include "pixels/gather.h"

#include <string.h>

enum {
    MARGIN = 4, // No tent reaches this far past the edge.
    REACH = 12, // No three tents in a row span more texels.
    CACHE_LINE = 64,
};

static int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

// The input texels under the tent of an output texel, which may lie outside the picture.
static txfi_span tent_span(uint32_t size, bool wrap, int64_t index)
{
    int64_t parts = 2 * (int64_t)txf_level_size(size, 1);
    int64_t first = divide_down((2 * index - 1) * size, parts), end = -divide_down(-(2 * index + 3) * size, parts);
    return (txfi_span){.start = (int32_t)first, .length = (uint32_t)(end - first), .size = size, .wrap = wrap};
}

// The share of the tent that lies before the input texel `edge`.
static double tent_before(uint32_t size, int64_t index, int64_t edge)
{
    double place = (double)(2 * edge * txf_level_size(size, 1) - (2 * index + 1) * size) / (2.0 * size);
    double rest = TXFI_MAX(1 - (place < 0 ? -place : place), 0);
    return place < 0 ? rest * rest / 2 : 1 - rest * rest / 2;
}

static txfi_taps tent_taps(txfi_span span, int64_t index, uint32_t first)
{
    txfi_taps taps = {.first = first, .count = span.length};
    for (int64_t i = 0; i < span.length; i++)
        taps.weights[i] =
            (float)(tent_before(span.size, index, span.start + i + 1) - tent_before(span.size, index, span.start + i));
    return taps;
}

// An edge that does not wrap is a mirror, so that each texel still counts once in all.
static uint32_t texel_at(txfi_span span, uint32_t index)
{
    uint32_t at = txfi_span_at((txfi_span){.start = span.start, .size = span.size << !span.wrap, .wrap = true}, index);
    return at < span.size ? at : 2 * span.size - 1 - at;
}

// The output texel at a place that may be past an edge.
static uint32_t output_at(uint32_t size, bool wrap, int32_t place)
{
    return texel_at((txfi_span){.start = place, .size = txf_level_size(size, 1), .wrap = wrap}, 0);
}

// The row that is `offset` from the next one out.
static uint32_t output_row(const txfi_sharp *filter, int32_t offset)
{
    return output_at(filter->height, filter->wrap_y, (int32_t)(filter->first_out + filter->rows_out) + offset);
}

// How many rows come before this one of a span.
static uint32_t turn_of(const txfi_sharp *filter, txfi_span span, uint32_t index)
{
    return (texel_at(span, index) + filter->height - filter->first_in) % filter->height;
}

static void count_rows_needed(txfi_sharp *filter)
{
    filter->rows_needed = 0;
    for (int32_t offset = -1; offset <= 1; offset++) {
        txfi_span span = tent_span(filter->height, filter->wrap_y, output_row(filter, offset));
        for (uint32_t i = 0; i < span.length; i++)
            filter->rows_needed = TXFI_MAX(filter->rows_needed, turn_of(filter, span, i) + 1);
    }
}

void txfi_sharp_plan(txfi_sharp *filter, uint32_t width, uint32_t height, bool wrap_x, bool wrap_y, uint32_t first_in)
{
    *filter = (txfi_sharp){
        .kernels = TXFI_KERNEL(txfi_sharpen, txfi_isa_best()),
        .width = width,
        .height = height,
        .wrap_x = wrap_x,
        .wrap_y = wrap_y,
        .first_in = first_in,
        .kept_rows = wrap_y ? TXFI_MIN(height, REACH) : 0,
        // With the margins, rows of a power of two do not all compete for the same places in the cache.
        .stride = txfi_round_up(width, TXFI_ROW_MULTIPLE) + 2 * MARGIN,
    };
    filter->ring_rows = TXFI_MIN(height - filter->kept_rows, REACH);
    while (wrap_y && tent_span(height, true, (int64_t)filter->first_out - 1).start < (int32_t)first_in)
        filter->first_out++;
    filter->first_out %= txf_level_size(height, 1);
    count_rows_needed(filter);
}

static size_t light_count(const txfi_sharp *filter)
{
    return (size_t)filter->stride * (filter->kept_rows + filter->ring_rows + 1);
}

size_t txfi_sharp_bytes(const txfi_sharp *filter)
{
    return CACHE_LINE + light_count(filter) * sizeof(txfi_light) +
           (txf_level_size(filter->width, 1) + 2) * sizeof(txfi_taps);
}

void txfi_sharp_start(txfi_sharp *filter, void *memory)
{
    filter->rows = (txfi_light *)((char *)memory + (-(uintptr_t)memory % CACHE_LINE));
    filter->taps = (txfi_taps *)(filter->rows + light_count(filter));
    // Kernels run on into a row's padding, where stray bits could be slow numbers.
    for (size_t end = filter->stride; end <= light_count(filter); end += filter->stride)
        memset(filter->rows + end - filter->stride + filter->width, 0,
               (filter->stride - filter->width) * sizeof(txfi_light));
    for (uint32_t i = 0; i < txf_level_size(filter->width, 1) + 2; i++) {
        uint32_t column = output_at(filter->width, filter->wrap_x, (int32_t)i - 1);
        txfi_span span = tent_span(filter->width, filter->wrap_x, column);
        filter->taps[i] = tent_taps(span, column, (uint32_t)(span.start + MARGIN));
    }
}

static txfi_light *row_of_turn(const txfi_sharp *filter, uint32_t turn)
{
    uint32_t kept = filter->kept_rows;
    return filter->rows +
           (size_t)filter->stride * (1 + (turn < kept ? turn : kept + (turn - kept) % filter->ring_rows));
}

txfi_light *txfi_sharp_push(txfi_sharp *filter)
{
    return row_of_turn(filter, filter->rows_in++);
}

bool txfi_sharp_has_row(const txfi_sharp *filter)
{
    return filter->rows_in >= filter->rows_needed && filter->rows_out < txf_level_size(filter->height, 1);
}

uint32_t txfi_sharp_pull(txfi_sharp *filter, txfi_light *out)
{
    const txfi_light *rows[3 * TXFI_MAX_TAPS];
    txfi_taps taps[3];
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t row = output_row(filter, (int32_t)i - 1);
        txfi_span span = tent_span(filter->height, filter->wrap_y, row);
        taps[i] = tent_taps(span, row, i * TXFI_MAX_TAPS);
        for (uint32_t tap = 0; tap < span.length; tap++)
            rows[taps[i].first + tap] = row_of_turn(filter, turn_of(filter, span, tap));
    }
    txfi_light *padded = filter->rows, *inside = padded + MARGIN;
    filter->kernels->down(rows, taps, filter->width, inside);
    txfi_span columns = {.start = -MARGIN, .size = filter->width, .wrap = filter->wrap_x};
    for (uint32_t i = 0; i < MARGIN; i++) {
        padded[i] = inside[texel_at(columns, i)];
        inside[filter->width + i] = inside[texel_at(columns, MARGIN + filter->width + i)];
    }
    filter->kernels->across(padded, filter->taps, txf_level_size(filter->width, 1), out);

    uint32_t row = output_row(filter, 0);
    filter->rows_out++;
    count_rows_needed(filter);
    return row;
}
