// The flight's error in every frame, as an SVG: a row for each source and a column for each path.
#include "flight.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { LEFT = 64, TOP = 72, PANEL_WIDTH = 250, PANEL_HEIGHT = 130, GAP = 34, LOW_DB = 15, HIGH_DB = 60 };
enum { WIDTH = LEFT + WORLD_PATHS * (PANEL_WIDTH + GAP), HEIGHT = TOP + FLIGHT_SOURCES * (PANEL_HEIGHT + GAP) + 24 };

static const char *const colours[2] = {"#d55e00", "#0072b2"};

// Errors are found when the file is closed.
__attribute__((format(printf, 2, 3))) static void put(FILE *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(file, format, arguments);
    va_end(arguments);
}

static double height_of(double decibels)
{
    return PANEL_HEIGHT * (HIGH_DB - fmin(fmax(decibels, LOW_DB), HIGH_DB)) / (HIGH_DB - LOW_DB);
}

static void put_panel(FILE *file, const flight_results *results, uint32_t source, world_path path)
{
    uint32_t frames = results->moves + 30;
    double step = (double)PANEL_WIDTH / frames;
    put(file, "<g transform='translate(%u %u)'>\n", LEFT + path * (PANEL_WIDTH + GAP),
        TOP + source * (PANEL_HEIGHT + GAP));
    put(file, "<text y='-6' font-weight='bold'>%s, %s</text>\n", flight_source_names[source], flight_path_names[path]);
    put(file, "<rect x='%.1f' width='%.1f' height='%d' fill='#f0f0f0'/>\n", results->moves * step,
        (frames - results->moves) * step, PANEL_HEIGHT);
    for (int decibels = LOW_DB; decibels <= HIGH_DB; decibels += 15) {
        put(file, "<path d='M0 %.1fh%d' stroke='%s'/>\n", height_of(decibels), PANEL_WIDTH,
            decibels == FLIGHT_SHARP_DB ? "#777" : "#ddd");
        if (path == 0)
            put(file, "<text x='-6' y='%.1f' text-anchor='end'>%s%d dB</text>\n", height_of(decibels) + 4,
                decibels == HIGH_DB ? "&#8805;" : "", decibels);
    }
    for (uint32_t frame = 0; source == FLIGHT_SOURCES - 1 && frame <= frames; frame += 30)
        put(file, "<text x='%.1f' y='%d' text-anchor='middle'>%.1f s</text>\n", frame * step, PANEL_HEIGHT + 16,
            frame * (WORLD_FRAME_NS / 1e9));
    for (uint32_t predicts = 0; predicts < 2; predicts++) {
        const flight_log *log = &results->logs[source][predicts][path];
        put(file, "<polyline fill='none' stroke='%s' stroke-width='%s' stroke-linejoin='round' points='",
            colours[predicts], predicts ? "1.5" : "2.5");
        for (uint32_t frame = 0; frame < log->frames && frame <= frames; frame++)
            put(file, "%.1f,%.1f ", frame * step, height_of(log->decibels[frame]));
        put(file, "'/>\n");
    }
    put(file, "</g>\n");
}

bool flight_plot(const flight_results *results, const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        return false;
    }
    put(file,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n",
        WIDTH, HEIGHT);
    put(file, "<rect width='100%%' height='100%%' fill='white'/>\n");
    put(file, "<text x='%d' y='22' font-size='15'>PSNR of each frame against the same view with no limits</text>\n",
        LEFT);
    put(file,
        "<text x='%d' y='42' fill='%s'>with no prediction</text><text x='%d' y='42' fill='%s'>with prediction</text>"
        "<text x='%d' y='42' fill='#555'>grey: the camera has stopped</text>\n",
        LEFT, colours[0], LEFT + 140, colours[1], LEFT + 260);
    for (uint32_t source = 0; source < FLIGHT_SOURCES; source++) {
        for (world_path each = 0; each < WORLD_PATHS; each++)
            put_panel(file, results, source, each);
    }
    put(file, "<text x='%d' y='%d' fill='#555'>", LEFT, HEIGHT - 12);
    for (const char *letter = results->setting; *letter; letter++)
        put(file, *letter == '<' || *letter == '&' ? "&#%d;" : "%c", *letter);
    put(file, "</text>\n</svg>\n");
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    if (failed)
        perror(path);
    return !failed;
}
