// What the page shaders do as they sample, and the host's own shaders do not: straight alpha, and the smallest levels.
#include "base/numbers.h"
#include "levels/state.h"
#include "pixels/straight.h"

#include <string.h>
#include <texflow/pixels.h>

enum { ROW_BYTES = 4 * TXF_PAGE_SIZE, BLOCK_ROW_BYTES = 4 * TXF_BLOCK_SIZE };

// A texel with no alpha has lost its colour, which filtering would show as a dark fringe. It takes its neighbours'.
static void straighten_texel(bool srgb, const uint8_t *const rows[3], uint32_t x, uint32_t width, uint8_t out[4])
{
    const uint8_t *own = rows[1] + 4 * x;
    uint32_t reach = own[3] == 0;
    txfi_colour_sum sum = {.srgb = srgb};
    for (uint32_t row = 1 - reach; row <= 1 + reach; row++) {
        for (uint32_t column = x - TXFI_MIN(x, reach); column <= TXFI_MIN(x + reach, width - 1); column++)
            txfi_colour_add(&sum, rows[row] + 4 * column);
    }
    memcpy(out, own, 4);
    txfi_colour_straight(&sum, out);
}

// Blocks that it does not change keep their bits.
static void straighten_block(txf_format format, const uint8_t *const rows[TXF_BLOCK_SIZE + 2], uint32_t left,
                             uint32_t width, uint8_t *row_of_blocks)
{
    uint8_t block[TXF_BLOCK_SIZE][BLOCK_ROW_BYTES];
    bool differs = false;
    for (uint32_t y = 0; y < TXF_BLOCK_SIZE; y++) {
        memcpy(block[y], rows[y + 1] + 4 * left, BLOCK_ROW_BYTES);
        for (uint32_t x = 0; x < TXF_BLOCK_SIZE; x++) {
            if (block[y][4 * x + 3] < UINT8_MAX)
                straighten_texel(txf_format_is_srgb(format), rows + y, left + x, width, &block[y][4 * x]);
        }
        differs |= memcmp(block[y], rows[y + 1] + 4 * left, BLOCK_ROW_BYTES) != 0;
    }
    if (differs && txf_format_pool(format) != TXF_POOL_RGBA8)
        txf_encode(format, block[0], BLOCK_ROW_BYTES, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE,
                   row_of_blocks + txf_format_bytes(format, left, TXF_BLOCK_SIZE));
    for (uint32_t y = 0; y < TXF_BLOCK_SIZE && differs && txf_format_pool(format) == TXF_POOL_RGBA8; y++)
        memcpy(row_of_blocks + 4 * ((size_t)y * width + left), block[y], BLOCK_ROW_BYTES);
}

static void straighten(txf_format format, uint8_t *data, uint32_t width, uint32_t height)
{
    enum { RING_ROWS = 3 * TXF_BLOCK_SIZE };
    uint8_t ring[RING_ROWS][ROW_BYTES];
    size_t pitch = txf_format_bytes(format, width, TXF_BLOCK_SIZE);
    txf_decode(format, data, width, TXF_BLOCK_SIZE, ring[0], ROW_BYTES);
    for (uint32_t top = 0; top < height; top += TXF_BLOCK_SIZE, data += pitch) {
        if (top + TXF_BLOCK_SIZE < height)
            txf_decode(format, data + pitch, width, TXF_BLOCK_SIZE, ring[(top + TXF_BLOCK_SIZE) % RING_ROWS],
                       ROW_BYTES);
        const uint8_t *rows[TXF_BLOCK_SIZE + 2];
        for (uint32_t i = 0; i < TXFI_COUNT(rows); i++)
            rows[i] = ring[(txfi_clamp(top + i, 1, height) - 1) % RING_ROWS];
        for (uint32_t left = 0; left < width; left += TXF_BLOCK_SIZE)
            straighten_block(format, rows, left, width, data);
    }
}

// Each of these levels fits in one block. Returns their number.
static uint32_t make_tail(const txf_load *load, const txf_page *page, uint8_t *out)
{
    uint32_t width = txf_level_size(load->width, page->level), height = txf_level_size(load->height, page->level);
    uint8_t base[TXF_BASE_SIZE][4 * TXF_BASE_SIZE];
    txf_decode(page->format, page->data, page->rect.width, page->rect.height, base[0], sizeof base[0]);
    uint32_t levels = txfi_tail_levels(page->format, width, height);
    for (uint32_t level = 1; level <= levels; level++) {
        uint32_t across = txf_level_size(width, level), down = txf_level_size(height, level);
        uint8_t block[TXF_BLOCK_SIZE][BLOCK_ROW_BYTES];
        for (uint32_t i = 0; i < TXF_BLOCK_SIZE * TXF_BLOCK_SIZE; i++) {
            uint32_t x = TXFI_MIN(i % TXF_BLOCK_SIZE, across - 1), y = TXFI_MIN(i / TXF_BLOCK_SIZE, down - 1);
            uint32_t left = x * width / across, top = y * height / down;
            uint32_t mean =
                txf_mean(page->format, &base[top][4 * left], sizeof base[0],
                         txfi_divide_up((x + 1) * width, across) - left, txfi_divide_up((y + 1) * height, down) - top);
            for (uint32_t channel = 0; channel < 4; channel++)
                block[i / TXF_BLOCK_SIZE][i % TXF_BLOCK_SIZE * 4 + channel] = (uint8_t)(mean >> 8 * channel);
        }
        txf_encode(page->format, block[0], BLOCK_ROW_BYTES, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE,
                   out + (level - 1) * txf_format_bytes(page->format, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE));
    }
    return levels;
}

static bool has_alpha(txf_format format)
{
    txf_pool pool = txf_format_pool(format);
    return pool != TXF_POOL_BC4 && pool != TXF_POOL_BC5 && pool != TXF_POOL_BC6H;
}

void txfi_whole_seal(txfi_load *run, txf_page *page)
{
    const txf_load *load = &run->load;
    if (page->result != TXF_OK || load->width == 0)
        return;
    uint8_t *tail = (uint8_t *)page->data + txf_format_bytes(page->format, page->rect.width, page->rect.height);
    bool is_base = page->level == txf_level_fitting(load->width, load->height, run->base_size);
    uint32_t tail_levels = is_base ? make_tail(load, page, tail) : 0;
    if ((load->flags & (TXF_TEXTURE_PREMULTIPLIED | TXF_TEXTURE_OPAQUE)) != TXF_TEXTURE_PREMULTIPLIED ||
        page->plane > 0 || !has_alpha(page->format) || ((const txfi_job *)run)->kind == TXF_WHOLE_LEVELS_AS_STORED)
        return;
    straighten(page->format, page->data, page->rect.width, page->rect.height);
    for (uint32_t i = 0; i < tail_levels; i++)
        straighten(page->format, tail + i * txf_format_bytes(page->format, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE),
                   TXF_BLOCK_SIZE, TXF_BLOCK_SIZE);
}
