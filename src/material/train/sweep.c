// The gradient of the error at every latent texel, from a strip of one level.
//
// A grid is filtered between its rows with the lanes along x, then transposed, and filtered between its columns with
// the lanes along y. So any ratio of sizes is plain vector arithmetic, and the way back is the same in reverse.
#include "base/numbers.h"
#include "material/train/vectors.h"

enum {
    REACH = TXFI_SPAN + 16, // Columns of a grid that a span can touch, in whole vectors.
    BATCH_COLUMNS = TXFI_BATCH / TXFI_STRIP,
};

typedef float column[TXFI_STRIP];
typedef uint16_t shorts __attribute__((vector_size(2 * LANES)));

// Where the texels along one side of the span fall in a grid.
typedef struct side {
    int32_t first;
    uint32_t count;             // Texels of the grid that they touch, the second tap's included.
    uint32_t before[TXFI_SPAN]; // Counted from `first`.
    float part[TXFI_SPAN];
} side;

// A component's columns as the rows of the strip see them, for the upper taps and the lower.
typedef struct window {
    column values[2][REACH], slopes[2][REACH];
} window;

typedef struct workspace {
    txfi_samples batch;
    float errors[TXF_MAX_CHANNELS][TXFI_BATCH], hidden_slopes[TXFI_MOST_HIDDEN][TXFI_BATCH];
    float input_slopes[TXFI_MOST_INPUTS + 1][TXFI_BATCH];
    float row_slopes[TXFI_STRIP + 2][REACH];
    column targets[TXF_MAX_CHANNELS][TXFI_SPAN];
    side across[TXFI_MOST_SCALE + 1], down[TXFI_MOST_SCALE + 1];
    _Alignas(64) window windows[];
} workspace;

static size_t scratch_bytes(const txfi_plan *plan)
{
    return sizeof(workspace) + plan->count * sizeof(window);
}

// Past the level's edge, its last texel stands in.
static void locate(side *out, uint32_t start, uint32_t count, uint32_t size, uint32_t grid_size)
{
    double ratio = (double)grid_size / size;
    out->first = (int32_t)((start + 0.5) * ratio + 0.5) - 1;
    for (uint32_t i = 0; i < count; i++) {
        double after = (TXFI_MIN(start + i, size - 1) + 0.5) * ratio + 0.5;
        out->before[i] = (uint32_t)((int32_t)after - 1 - out->first);
        out->part[i] = (float)(after - (int32_t)after);
    }
    out->count = out->before[count - 1] + 3;
}

INLINE void put_columns(reals rows[LANES], column *columns, size_t top)
{
    deal(rows, LANES);
    UNROLLED_FOR (size_t i = 0; i < LANES; i++)
        store_reals(&columns[i][top], rows[i]);
}

// A span's rows are too short for the hardware to see what comes next.
INLINE void prefetch_next_span(const void *here, size_t texel_bytes)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array, and is only a hint.
    __builtin_prefetch((const void *)((uintptr_t)here + TXFI_SPAN * texel_bytes), 0, 2);
}

static void read_target(const uint16_t *texels, uint32_t width, uint32_t height, uint32_t top, uint32_t left,
                        uint32_t count, column *out)
{
    for (uint32_t x = 0; x < count; x += LANES) {
        for (uint32_t y = 0; y < TXFI_STRIP; y += LANES) {
            reals rows[LANES];
            UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
                const uint16_t *from = texels + (size_t)TXFI_MIN(top + y + i, height - 1) * width + left + x;
                prefetch_next_span(from, sizeof *from);
                shorts some = {0};
                if (x + LANES <= count)
                    memcpy(&some, from, sizeof some);
                else
                    memcpy(&some, from, (count - x) * sizeof *from);
                rows[i] = to_reals(__builtin_convertvector(some, ints)) * (1.0F / UINT16_MAX);
            }
            put_columns(rows, out + x, y);
        }
    }
}

static void read_grid(const txfi_grid *grid, bool wrap, const side *across, const side *down, uint32_t reach,
                      window *out)
{
    const float *from[TXFI_STRIP + 2];
    for (uint32_t y = 0; y < down->count; y++)
        from[y] = grid->values + txfi_fit_address((int64_t)down->first + y, grid->height, wrap) * grid->stride +
                  across->first;
    for (uint32_t lower = 0; lower < reach; lower++) {
        for (size_t x = 0; x < across->count; x += LANES) {
            for (size_t y = 0; y < TXFI_STRIP; y += LANES) {
                reals rows[LANES];
                UNROLLED_FOR (size_t i = 0; i < LANES; i++) {
                    const float *const *pair = from + down->before[y + i] + lower;
                    prefetch_next_span(pair[1] + x, sizeof(float));
                    rows[i] = blend(load_reals(pair[0] + x), load_reals(pair[1] + x), down->part[y + i]);
                }
                put_columns(rows, out->values[lower] + x, y);
            }
        }
        memset(out->slopes[lower], 0, txfi_round_up(across->count, LANES) * sizeof(column));
    }
}

INLINE void share_out(float *first, float *second, reals value, float part)
{
    reals later = value * part;
    store_reals(first, load_reals(first) + (value - later));
    store_reals(second, load_reals(second) + later);
}

static void gather_rows(const window *from, const side *across, const side *down, uint32_t reach, float (*out)[REACH])
{
    memset(out, 0, down->count * sizeof *out);
    for (uint32_t lower = 0; lower < reach; lower++) {
        for (size_t x = 0; x < across->count; x += LANES) {
            for (size_t y = 0; y < TXFI_STRIP; y += LANES) {
                reals rows[LANES];
                UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                    rows[i] = load_reals(&from->slopes[lower][x + i][y]);
                deal(rows, LANES);
                UNROLLED_FOR (size_t i = 0; i < LANES; i++) {
                    uint32_t row = down->before[y + i] + lower;
                    share_out(&out[row][x], &out[row + 1][x], rows[i], down->part[y + i]);
                }
            }
        }
    }
}

// Neighbouring strips and other levels add to the same texels. Integers make their order immaterial.
static void add_moves(txfi_fit *fit, const txfi_grid *grid, const side *across, const side *down, float weight,
                      float (*slopes)[REACH])
{
    float scale = -weight * grid->rate * TXFI_MOVE_UNIT;
    for (uint32_t y = 0; y < down->count; y++) {
        uint32_t *row =
            grid->moves + txfi_fit_address((int64_t)down->first + y, grid->height, fit->targets.wrap) * grid->stride;
        pthread_mutex_t *lock = &fit->row_locks[(uintptr_t)row % TXFI_ROW_LOCKS];
        row += across->first;
        pthread_mutex_lock(lock);
        for (size_t x = 0; x < across->count; x += LANES) {
            prefetch_next_span(row + x, sizeof *row);
            ints move = truncated(clamp_reals(load_reals(&slopes[y][x]) * scale, -0x1p26F, 0x1p26F));
            store_reals(row + x, (reals)((words)load_reals(row + x) + (words)move));
        }
        pthread_mutex_unlock(lock);
    }
}

INLINE void fill_taps(const window *from, const side *across, uint32_t x, uint32_t taps, float (*out)[TXFI_BATCH])
{
    for (size_t at = 0; at < TXFI_BATCH; at += LANES) {
        size_t i = x + at / TXFI_STRIP, y = at % TXFI_STRIP;
        UNROLLED_FOR (uint32_t tap = 0; tap < taps; tap++) {
            const column *pair = from->values[tap / 2] + across->before[i] + tap % 2;
            store_reals(&out[tap][at], blend(load_reals(&pair[0][y]), load_reals(&pair[1][y]), across->part[i]));
        }
    }
}

INLINE void return_taps(window *to, const side *across, uint32_t x, uint32_t taps, float (*slopes)[TXFI_BATCH])
{
    for (size_t at = 0; at < TXFI_BATCH; at += LANES) {
        size_t i = x + at / TXFI_STRIP, y = at % TXFI_STRIP;
        UNROLLED_FOR (uint32_t tap = 0; tap < taps; tap++) {
            column *pair = to->slopes[tap / 2] + across->before[i] + tap % 2;
            share_out(&pair[0][y], &pair[1][y], load_reals(&slopes[tap][at]), across->part[i]);
        }
    }
}

static void ignore_outside(workspace *work, uint32_t channels, uint32_t columns, uint32_t rows)
{
    for (uint32_t at = 0; at < TXFI_BATCH; at++) {
        for (uint32_t c = 0; c < channels && (at / TXFI_STRIP >= columns || at % TXFI_STRIP >= rows); c++)
            work->errors[c][at] = 0;
    }
}

// `columns` and `rows` are what is left of the level from here on.
static void sweep_batch(const txfi_fit *fit, workspace *work, uint32_t x, uint32_t columns, uint32_t rows)
{
    const txfi_plan *plan = &fit->plan;
    const txfi_decoder *decoder = &fit->decoder;
    uint32_t channels = fit->targets.count;
    for (uint32_t k = 0; k < plan->count; k++) {
        const txfi_component *each = &plan->components[k];
        if (each->taps == 1)
            fill_taps(&work->windows[k], &work->across[each->scale], x, 1, work->batch.features + each->feature);
        else
            fill_taps(&work->windows[k], &work->across[each->scale], x, TXFI_TAPS,
                      work->batch.features + each->feature);
    }
    for (uint32_t c = 0; c < channels; c++)
        memcpy(work->batch.targets[c], work->targets[c] + x, sizeof work->batch.targets[c]);

    find_errors(fit, decoder, &work->batch, work->errors);
    if (columns < BATCH_COLUMNS || rows < TXFI_STRIP)
        ignore_outside(work, channels, columns, rows);
    blame_hidden(fit, decoder, &work->batch, work->errors, work->hidden_slopes);
    multiply(turned((const float *)decoder->outputs + 1, plan->inputs, channels), (float *)work->errors,
             (float *)work->input_slopes, PRODUCT_SET);
    if (plan->hidden > 0)
        multiply(turned((const float *)decoder->hidden + 1, plan->inputs, plan->hidden), (float *)work->hidden_slopes,
                 (float *)work->input_slopes, PRODUCT_ADD);

    for (uint32_t k = 0; k < plan->count; k++) {
        const txfi_component *each = &plan->components[k];
        float(*slopes)[TXFI_BATCH] = work->input_slopes + each->feature - 1;
        if (each->taps == 1)
            return_taps(&work->windows[k], &work->across[each->scale], x, 1, slopes);
        else
            return_taps(&work->windows[k], &work->across[each->scale], x, TXFI_TAPS, slopes);
    }
}

static void sweep_span(txfi_fit *fit, workspace *work, uint32_t level, uint32_t top, uint32_t left)
{
    const txfi_targets *targets = &fit->targets;
    uint32_t width = txf_level_size(targets->width, level), height = txf_level_size(targets->height, level);
    uint32_t count = TXFI_MIN(width - left, (uint32_t)TXFI_SPAN);
    for (uint32_t k = 0; k < fit->plan.count; k++) {
        const txfi_component *each = &fit->plan.components[k];
        const txfi_grid *grid = &fit->grids[k][TXFI_MAX(level, each->scale)];
        side *across = &work->across[each->scale], *down = &work->down[each->scale];
        if (k == 0 || each->scale != each[-1].scale) {
            locate(across, left, txfi_round_up(count, BATCH_COLUMNS), width, grid->width);
            locate(down, top, TXFI_STRIP, height, grid->height);
        }
        read_grid(grid, targets->wrap, across, down, each->taps == 1 ? 1 : 2, &work->windows[k]);
    }
    for (uint32_t c = 0; c < targets->count; c++)
        read_target(targets->channels[c]->levels[level], width, height, top, left, count, work->targets[c]);

    for (uint32_t x = 0; x < count; x += BATCH_COLUMNS)
        sweep_batch(fit, work, x, count - x, height - top);

    for (uint32_t k = 0; k < fit->plan.count; k++) {
        const txfi_component *each = &fit->plan.components[k];
        const side *across = &work->across[each->scale], *down = &work->down[each->scale];
        gather_rows(&work->windows[k], across, down, each->taps == 1 ? 1 : 2, work->row_slopes);
        add_moves(fit, &fit->grids[k][TXFI_MAX(level, each->scale)], across, down, txfi_level_weight(level),
                  work->row_slopes);
    }
}

static void sweep(txfi_fit *fit, uint32_t level, uint32_t top, uint32_t left, uint32_t right, void *scratch)
{
    workspace *work = scratch;
    for (size_t at = 0; at < TXFI_BATCH; at++)
        work->batch.features[0][at] = 1;
    for (; left < right; left += TXFI_SPAN)
        sweep_span(fit, work, level, top, left);
}

const txfi_sweep_kernel TXFI_KERNEL_NAME(txfi_sweep) = {scratch_bytes, sweep};
