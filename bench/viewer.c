// Rearranging a million pictures, as a window does: the layout, and the plan of the flight to it. Wall time.
#include "cli/message.h"
#include "gpu.h"
#include "layout/flight.h"
#include "library.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 3840, HEIGHT = 2160, RUNS = 5 };

static const char *const layout_names[LAYOUT_KINDS] = {"grid", "rows", "folders", "positions"};
static const char *const sort_names[SORT_KEYS] = {"name", "date", "size", "colour"};

typedef struct trial {
    library pictures;
    arrangement state;
    flight trip;
    camera eye;
} trial;

// NaN if memory runs out.
static double rearrange_ms(trial *test, const arrangement_choice *choice)
{
    const camera from = test->eye;
    double start = bench_seconds();
    test->trip.count = 0;
    if (!arrangement_make(&test->state, &test->pictures.all, choice, (double)WIDTH / HEIGHT, 0))
        return (double)NAN;
    camera_fit(&test->eye, test->state.now.bounds);
    bool planned =
        flight_plan(&test->trip, &test->state.before, &from, &test->state.now, &test->eye, &test->pictures.given);
    return planned ? (bench_seconds() - start) * 1e3 : (double)NAN;
}

static int compare_dates(const void *a, const void *b, void *user)
{
    const txf_catalog_image *images = user;
    int64_t first = images[*(const uint32_t *)a].facts.date, second = images[*(const uint32_t *)b].facts.date;
    return (first > second) - (first < second);
}

// It also checks the arrangement's order against its own.
static double plain_sort_ms(trial *test)
{
    uint32_t *order = calloc(LIBRARY_PICTURES, sizeof *order);
    if (!order)
        return (double)NAN;
    for (uint32_t i = 0; i < LIBRARY_PICTURES; i++)
        order[i] = i;
    double start = bench_seconds();
    qsort_r(order, LIBRARY_PICTURES, sizeof *order, compare_dates, test->pictures.images);
    double ms = (bench_seconds() - start) * 1e3;
    bool same = !isnan(rearrange_ms(test, &(arrangement_choice){.sort = SORT_DATE}));
    for (uint32_t i = 0; same && i < LIBRARY_PICTURES; i++)
        same = compare_dates(&order[i], &test->state.now.table[i], test->pictures.images) == 0;
    free(order);
    return same ? ms : (double)NAN;
}

static bool measure_layouts(trial *test, bench *run)
{
    // Each round goes through every case, so that a busy moment spoils no case's median.
    double ms[LAYOUT_KINDS * SORT_KEYS][RUNS], worst = 0;
    for (int round = 0; round < RUNS; round++) {
        for (int i = 0; i < LAYOUT_KINDS * SORT_KEYS; i++) {
            arrangement_facts_changed(&test->state);
            ms[i][round] = rearrange_ms(test, &(arrangement_choice){.layout = (layout_kind)(i / SORT_KEYS),
                                                                    .sort = (sort_key)(i % SORT_KEYS),
                                                                    .reverse = true});
            if (isnan(ms[i][round]))
                return false;
        }
    }
    char note[64] = "";
    for (int i = 0; i < LAYOUT_KINDS * SORT_KEYS; i++) {
        double median = bench_quantile(ms[i], RUNS, 0.5);
        if (median > worst)
            (void)snprintf(note, sizeof note, "%s by %s", layout_names[i / SORT_KEYS], sort_names[i % SORT_KEYS]);
        worst = fmax(worst, median);
    }
    double plain = plain_sort_ms(test);
    bench_note(run, "viewer.slowest_layout", note);
    bench_report(run, (bench_row){"viewer.layout_ms", worst, "ms", "qsort by date alone", plain});
    return !isnan(plain);
}

static double plain_filter_ms(const trial *test, const char *word, uint32_t *matches)
{
    double start = bench_seconds();
    for (uint32_t i = 0; i < LIBRARY_PICTURES; i++)
        *matches += strcasestr(test->pictures.images[i].file.name, word) != NULL;
    return (bench_seconds() - start) * 1e3;
}

// The first word is in every name, so its keystrokes lay out all of them again.
static bool measure_filter(trial *test, bench *run)
{
    static const char *const typed[] = {"j",       "jp",  "jpg", "jpg z", "jpg zu", "jpg zur 1", "jpg zur 12",
                                        "jpg zur", "jpg", "0",   "",      "ete",    "arbour"};
    enum { KEYS = sizeof typed / sizeof *typed };
    double ms[LAYOUT_KINDS * KEYS][RUNS], worst = 0;
    for (int round = 0; round < RUNS; round++) {
        for (int i = 0; i < LAYOUT_KINDS * KEYS; i++) {
            arrangement_choice choice = {.layout = (layout_kind)(i / KEYS), .sort = SORT_DATE};
            if (i % KEYS == 0 && isnan(rearrange_ms(test, &choice)))
                return false;
            (void)snprintf(choice.filter, sizeof choice.filter, "%s", typed[i % KEYS]);
            if (isnan(ms[i][round] = rearrange_ms(test, &choice)))
                return false;
        }
    }
    char note[64] = "";
    for (int i = 0; i < LAYOUT_KINDS * KEYS; i++) {
        double median = bench_quantile(ms[i], RUNS, 0.5);
        if (median > worst)
            (void)snprintf(note, sizeof note, "\"%s\" in %s by date", typed[i % KEYS], layout_names[i / KEYS]);
        worst = fmax(worst, median);
    }
    uint32_t matches = 0;
    double plain = plain_filter_ms(test, typed[KEYS - 1], &matches);
    bench_note(run, "viewer.slowest_keystroke", note);
    bench_report(run, (bench_row){"viewer.filter_ms", worst, "ms", "strcasestr on each name alone", plain});
    return matches == test->state.now.count;
}

static bool measure_index(trial *test, bench *run)
{
    double start = bench_seconds();
    if (!arrangement_index_names(&test->state, &test->pictures.all))
        return false;
    bench_report(run,
                 (bench_row){.name = "viewer.index_names_ms", .value = (bench_seconds() - start) * 1e3, .unit = "ms"});
    return true;
}

bool bench_viewer(bench *run)
{
    trial test = {.eye = {WIDTH, HEIGHT, .scale = 1}};
    bench_note(run, "viewer.inputs", "generated names and facts, in memory");
    layout_grid(&test.state.now, 1, 0);
    bool measured = library_make(&test.pictures) && library_add_positions(&test.pictures, &test.state) &&
                    ((measure_index(&test, run) && measure_layouts(&test, run) && measure_filter(&test, run)) ||
                     complain("the pictures were not arranged as they should be"));
    arrangement_free(&test.state);
    free(test.trip.sprites);
    library_free(&test.pictures);
    return measured && bench_viewer_flight(run);
}
