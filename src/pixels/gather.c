#include "pixels/gather.h"

#include <string.h>

typedef uint32_t four __attribute__((vector_size(16)));

uint32_t txfi_span_at(txfi_span span, uint32_t index)
{
    int32_t size = (int32_t)span.size, at = span.start + (int32_t)index;
    if (at < 0 || at >= size)
        at = span.wrap ? (at % size + size) % size : at < 0 ? 0 : size - 1;
    return (uint32_t)(span.flip ? size - 1 - at : at);
}

static four load_four(const uint8_t *texels)
{
    four value;
    memcpy(&value, texels, sizeof value);
    return value;
}

// Texels `index` to `index` + 3 of the span.
static four gather_four(const uint8_t *row, txfi_span span, uint32_t index)
{
    int32_t at = span.start + (int32_t)index;
    if (at < 0 || (uint32_t)at + 4 > span.size) {
        uint8_t texels[16];
        for (size_t i = 0; i < 4; i++)
            memcpy(texels + 4 * i, row + (size_t)4 * txfi_span_at(span, index + (uint32_t)i), 4);
        return load_four(texels);
    }
    if (!span.flip)
        return load_four(row + (size_t)4 * (uint32_t)at);
    four value = load_four(row + (size_t)4 * (span.size - 4 - (uint32_t)at));
    return __builtin_shufflevector(value, value, 3, 2, 1, 0);
}

static void transpose(four block[4])
{
    four a = __builtin_shufflevector(block[0], block[2], 0, 4, 1, 5);
    four b = __builtin_shufflevector(block[1], block[3], 0, 4, 1, 5);
    four c = __builtin_shufflevector(block[0], block[2], 2, 6, 3, 7);
    four d = __builtin_shufflevector(block[1], block[3], 2, 6, 3, 7);
    block[0] = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    block[1] = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    block[2] = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    block[3] = __builtin_shufflevector(c, d, 2, 6, 3, 7);
}

// Both sides of a page are whole blocks.
void txfi_gather(const uint8_t *const *rows, uint32_t row_count, txfi_span columns, bool transposed, uint8_t *out)
{
    if (!transposed && !columns.flip && columns.start >= 0 &&
        (uint32_t)columns.start + columns.length <= columns.size) {
        for (uint32_t y = 0; y < row_count; y++)
            memcpy(out + y * TXFI_GATHER_STRIDE, rows[y] + (size_t)4 * (uint32_t)columns.start,
                   (size_t)4 * columns.length);
        return;
    }
    for (uint32_t y = 0; y < row_count; y += 4) {
        for (uint32_t x = 0; x < columns.length; x += 4) {
            four block[4];
            for (uint32_t i = 0; i < 4; i++)
                block[i] = gather_four(rows[y + i], columns, x);
            if (transposed)
                transpose(block);
            uint8_t *corner = out + (transposed ? x * TXFI_GATHER_STRIDE + 4 * y : y * TXFI_GATHER_STRIDE + 4 * x);
            for (uint32_t i = 0; i < 4; i++)
                memcpy(corner + i * TXFI_GATHER_STRIDE, &block[i], sizeof block[i]);
        }
    }
}
