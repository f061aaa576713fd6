#include "pixels/filter.h"

#include "base/numbers.h"

#include <string.h>

enum { CACHE_LINE = 64 };

static uint32_t input_size(txfi_axis axis)
{
    return txfi_divide_up(axis.extent, 1U << axis.shift);
}

static bool shrinks_exactly(txfi_axis axis, uint32_t times)
{
    return axis.extent == ((uint64_t)axis.size << axis.shift) * times;
}

// Adds the part of texel `cut` that lies before `fraction`: Catmull-Rom interpolation of the running sum.
static void add_part(txfi_taps *taps, uint32_t cut, uint32_t last, float fraction, float sign)
{
    if (fraction == 0)
        return;
    float before = fraction * (1 - fraction) * (1 - fraction) / 2;
    float after = -fraction * fraction * (1 - fraction) / 2;
    taps->weights[(cut > 0 ? cut - 1 : 0) - taps->first] += sign * before;
    taps->weights[cut - taps->first] += sign * (fraction * fraction * (3 - 2 * fraction) + before + after);
    taps->weights[TXFI_MIN(cut + 1, last) - taps->first] += sign * after;
}

txfi_taps txfi_axis_taps(txfi_axis axis, uint32_t index)
{
    if (shrinks_exactly(axis, 2))
        return (txfi_taps){.first = 2 * index, .count = 2, .weights = {0.5F, 0.5F}};
    // Positions are exact, in parts of an input texel.
    uint64_t parts = (uint64_t)axis.size << axis.shift;
    uint64_t from = (uint64_t)index * axis.extent, to = from + axis.extent;
    uint32_t left = (uint32_t)(from / parts), right = (uint32_t)(to / parts), last = input_size(axis) - 1;
    // A texel that is cut brings in both its neighbours.
    bool left_cut = from % parts != 0 || right == left;
    uint32_t first = left - (left_cut && left > 0);
    uint32_t end = TXFI_MIN(to % parts != 0 ? right + 2 : TXFI_MAX(right, left + 2 * left_cut), last + 1);

    txfi_taps taps = {.first = first, .count = end - first};
    float weight = (float)parts / (float)axis.extent;
    for (uint32_t i = left; i < right; i++)
        taps.weights[i - first] = weight;
    add_part(&taps, left, last, (float)(from % parts) / (float)parts, -weight);
    add_part(&taps, right, last, (float)(to % parts) / (float)parts, weight);
    return taps;
}

static void reach_along(txfi_axis axis, int32_t *start, uint32_t *length)
{
    uint64_t parts = (uint64_t)axis.size << axis.shift;
    uint32_t margin = !shrinks_exactly(axis, 1) && !shrinks_exactly(axis, 2);
    uint64_t from = (uint32_t)*start - TXFI_MIN((uint32_t)*start, margin), to = (uint32_t)*start + *length + margin;
    *start = (int32_t)(from * parts / axis.extent);
    *length = (uint32_t)TXFI_MIN((to * parts + axis.extent - 1) / axis.extent, axis.size) - (uint32_t)*start;
}

txf_rect txfi_filter_reach(txfi_axis x, txfi_axis y, txf_rect input)
{
    reach_along(x, &input.x, &input.width);
    reach_along(y, &input.y, &input.height);
    return input;
}

// The most input texels behind `count` neighbouring output texels.
static uint32_t most_inputs(txfi_axis axis, uint32_t count)
{
    if (shrinks_exactly(axis, 1) || shrinks_exactly(axis, 2))
        return count * (input_size(axis) / axis.size);
    return (uint32_t)((uint64_t)count * input_size(axis) / axis.size) + 4;
}

static uint32_t column_taps(txfi_axis x, uint32_t width)
{
    return shrinks_exactly(x, 1) || shrinks_exactly(x, 2) ? 0 : width;
}

size_t txfi_filter_bytes(txfi_axis x, txfi_axis y, uint32_t width)
{
    size_t ring = (size_t)most_inputs(y, 1) * txfi_round_up(width, TXFI_ROW_MULTIPLE);
    size_t row = txfi_round_up(TXFI_MAX(most_inputs(x, width), width), TXFI_ROW_MULTIPLE);
    size_t taps = column_taps(x, width) * sizeof(txfi_taps);
    return (taps / CACHE_LINE + 2) * CACHE_LINE + (ring + row) * sizeof(txfi_light);
}

// Taps that end on a texel's edge reach less far than their neighbour's, so two at each end are looked at.
static void inputs_along(txfi_axis axis, int32_t start, uint32_t length, int32_t *first, uint32_t *count)
{
    uint32_t from = UINT32_MAX, to = 0;
    for (uint32_t i = 0; i < TXFI_MIN(length, 2); i++) {
        txfi_taps head = txfi_axis_taps(axis, (uint32_t)start + i);
        txfi_taps tail = txfi_axis_taps(axis, (uint32_t)start + length - 1 - i);
        from = TXFI_MIN(from, head.first);
        to = TXFI_MAX(to, tail.first + tail.count);
    }
    *first = (int32_t)from;
    *count = to - from;
}

void txfi_filter_start(txfi_filter *filter, txfi_axis x, txfi_axis y, txf_rect output, void *memory)
{
    *filter = (txfi_filter){
        .kernels = TXFI_CORE_KERNEL(txfi_filter, txfi_isa_best()),
        .y = y,
        .output = output,
        .next = txfi_axis_taps(y, (uint32_t)output.y),
        .halving = shrinks_exactly(x, 2),
        .ring_rows = most_inputs(y, 1),
        .ring_stride = txfi_round_up(output.width, TXFI_ROW_MULTIPLE),
    };
    inputs_along(x, output.x, output.width, &filter->input.x, &filter->input.width);
    inputs_along(y, output.y, output.height, &filter->input.y, &filter->input.height);

    uint32_t tap_count = column_taps(x, output.width);
    filter->taps = tap_count > 0 ? memory : NULL;
    for (uint32_t i = 0; i < tap_count; i++) {
        filter->taps[i] = txfi_axis_taps(x, (uint32_t)output.x + i);
        filter->taps[i].first -= (uint32_t)filter->input.x;
    }
    char *rest = (char *)memory + tap_count * sizeof(txfi_taps);
    filter->ring = (txfi_light *)(rest + (-(uintptr_t)rest % CACHE_LINE));
    filter->row = filter->ring + (size_t)filter->ring_rows * filter->ring_stride;
    // Kernels run on into a row's padding, where stray bits could be slow numbers.
    for (size_t row = 0; row < filter->ring_rows; row++)
        memset(filter->ring + row * filter->ring_stride + output.width, 0,
               (filter->ring_stride - output.width) * sizeof(txfi_light));
}

static txfi_light *ring_row(const txfi_filter *filter, uint32_t row)
{
    return filter->ring + (size_t)(row % filter->ring_rows) * filter->ring_stride;
}

void txfi_filter_push(txfi_filter *filter, const txfi_light *row)
{
    txfi_light *out = ring_row(filter, filter->rows_in++);
    if (filter->taps)
        filter->kernels->across(row, filter->taps, filter->output.width, out);
    else if (filter->halving)
        filter->kernels->halve(row, filter->output.width, out);
    else
        memcpy(out, row, filter->output.width * sizeof *row);
}

void txfi_filter_push_texels(txfi_filter *filter, const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba)
{
    if (filter->halving) {
        filter->kernels->decode_halve(palette, alpha, rgba, filter->output.width, ring_row(filter, filter->rows_in++));
    } else {
        filter->kernels->decode(palette, alpha, rgba, filter->input.width, filter->row);
        txfi_filter_push(filter, filter->row);
    }
}

const txfi_light *txfi_filter_pull(txfi_filter *filter)
{
    uint32_t first = filter->next.first - (uint32_t)filter->input.y;
    if (filter->rows_out == filter->output.height || first + filter->next.count > filter->rows_in)
        return NULL;
    const txfi_light *rows[TXFI_MAX_TAPS] = {0};
    for (uint32_t tap = 0; tap < filter->next.count; tap++)
        rows[tap] = ring_row(filter, first + tap);
    filter->kernels->down(rows, &filter->next, filter->output.width, filter->row);
    if (++filter->rows_out < filter->output.height)
        filter->next = txfi_axis_taps(filter->y, (uint32_t)filter->output.y + filter->rows_out);
    return filter->row;
}
