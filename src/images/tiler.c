#include "images/tiler.h"

#include "base/numbers.h"
#include "pixels/gather.h"

// A band, with room for a sliver of a tile beside it.
enum { BAND_ROWS = TXF_PAGE_SIZE + 2 * TXF_BLOCK_SIZE };

static txf_rect page_rect(const txfi_tiler *tiler, uint32_t band, uint32_t along)
{
    bool transposed = tiler->orientation.transposed;
    return txf_page_rect(tiler->width, tiler->height, tiler->level, transposed ? band : along,
                         transposed ? along : band);
}

static txfi_span span_of(const txfi_tiler *tiler, txf_rect rect, bool stored_y)
{
    bool upright_y = stored_y != tiler->orientation.transposed;
    return (txfi_span){
        .start = upright_y ? rect.y : rect.x,
        .length = upright_y ? rect.height : rect.width,
        .size = stored_y ? tiler->row_count : tiler->row_width,
        .wrap = tiler->flags & (upright_y ? TXF_TEXTURE_WRAP_V : TXF_TEXTURE_WRAP_U),
        .flip = stored_y ? tiler->orientation.flip_y : tiler->orientation.flip_x,
    };
}

// Between a band's upright index and its place in the file, either way.
static uint32_t flip_band(const txfi_tiler *tiler, uint32_t band)
{
    return tiler->orientation.flip_y ? tiler->band_count - 1 - band : band;
}

static uint32_t band_in_hand(const txfi_tiler *tiler)
{
    return flip_band(tiler, (tiler->bands_done + tiler->held_bands) % tiler->band_count);
}

static uint32_t rows_needed(const txfi_tiler *tiler, uint32_t band)
{
    txfi_span span = span_of(tiler, page_rect(tiler, band, 0), true);
    if (span.wrap && (span.start < 0 || (uint32_t)span.start + span.length > span.size))
        return span.size;
    return TXFI_MAX(txfi_span_at(span, 0), txfi_span_at(span, span.length - 1)) + 1;
}

void txfi_tiler_start(txfi_tiler *tiler, uint32_t width, uint32_t height, uint32_t level, uint32_t flags,
                      txfi_orientation orientation)
{
    uint32_t across = orientation.transposed ? height : width, down = orientation.transposed ? width : height;
    *tiler = (txfi_tiler){
        .width = width,
        .height = height,
        .level = level,
        .flags = flags,
        .orientation = orientation,
        .row_width = txf_level_size(across, level),
        .row_count = txf_level_size(down, level),
        .band_count = txf_level_tiles(down, level),
        .band_pages = txf_level_tiles(across, level),
    };
    if (span_of(tiler, (txf_rect){0}, true).wrap)
        tiler->kept_rows = TXFI_MIN(tiler->row_count, BAND_ROWS);
    tiler->ring_rows = TXFI_MIN(tiler->row_count - tiler->kept_rows, BAND_ROWS);
    while (tiler->held_bands + 1 < tiler->band_count && tiler->kept_rows > 0 &&
           rows_needed(tiler, flip_band(tiler, tiler->held_bands)) == tiler->row_count)
        tiler->held_bands++;
    tiler->rows_needed = rows_needed(tiler, band_in_hand(tiler));
}

size_t txfi_tiler_bytes(const txfi_tiler *tiler)
{
    return (size_t)4 * tiler->row_width * (tiler->kept_rows + tiler->ring_rows);
}

static uint8_t *row_at(const txfi_tiler *tiler, uint32_t row)
{
    uint32_t place = row < tiler->kept_rows ? row : tiler->kept_rows + (row - tiler->kept_rows) % tiler->ring_rows;
    return tiler->rows + (size_t)4 * tiler->row_width * place;
}

uint8_t *txfi_tiler_push(txfi_tiler *tiler)
{
    return row_at(tiler, tiler->rows_in++);
}

bool txfi_tiler_take(txfi_tiler *tiler, txf_page *page, uint8_t *rgba)
{
    if (tiler->rows_in < tiler->rows_needed || tiler->bands_done == tiler->band_count)
        return false;
    bool transposed = tiler->orientation.transposed;
    uint32_t band = band_in_hand(tiler), along = tiler->pages_done;
    page->level = tiler->level;
    page->tile_x = transposed ? band : along;
    page->tile_y = transposed ? along : band;
    page->rect = page_rect(tiler, band, along);

    txfi_span down = span_of(tiler, page->rect, true);
    const uint8_t *rows[TXF_PAGE_SIZE];
    for (uint32_t i = 0; i < down.length; i++)
        rows[i] = row_at(tiler, txfi_span_at(down, i));
    txfi_gather(rows, down.length, span_of(tiler, page->rect, false), transposed, rgba);

    if (++tiler->pages_done == tiler->band_pages) {
        tiler->pages_done = 0;
        tiler->bands_done++;
        tiler->rows_needed = rows_needed(tiler, band_in_hand(tiler));
    }
    return true;
}

bool txfi_tiler_will_make(const txfi_tiler *tiler, uint32_t tile_x, uint32_t tile_y)
{
    bool transposed = tiler->orientation.transposed;
    uint32_t place = flip_band(tiler, transposed ? tile_x : tile_y);
    uint32_t turn = (place + tiler->band_count - tiler->held_bands) % tiler->band_count;
    return turn > tiler->bands_done ||
           (turn == tiler->bands_done && (transposed ? tile_y : tile_x) >= tiler->pages_done);
}
