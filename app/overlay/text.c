#include "overlay/text.h"

#include "cli/loaded.h"
#include "cli/message.h"

#include <pango/pangocairo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_FUNCTIONS(X)                                                                                              \
    X(cairo_create);                                                                                                   \
    X(cairo_destroy);                                                                                                  \
    X(cairo_font_options_create);                                                                                      \
    X(cairo_font_options_destroy);                                                                                     \
    X(cairo_font_options_set_antialias);                                                                               \
    X(cairo_image_surface_create_for_data);                                                                            \
    X(cairo_move_to);                                                                                                  \
    X(cairo_set_source_rgb);                                                                                           \
    X(cairo_surface_destroy);                                                                                          \
    X(g_object_unref);                                                                                                 \
    X(pango_cairo_context_set_font_options);                                                                           \
    X(pango_cairo_font_map_new);                                                                                       \
    X(pango_cairo_show_layout);                                                                                        \
    X(pango_font_description_free);                                                                                    \
    X(pango_font_description_from_string);                                                                             \
    X(pango_font_description_set_absolute_size);                                                                       \
    X(pango_font_map_create_context);                                                                                  \
    X(pango_layout_get_pixel_extents);                                                                                 \
    X(pango_layout_new);                                                                                               \
    X(pango_layout_set_auto_dir);                                                                                      \
    X(pango_layout_set_ellipsize);                                                                                     \
    X(pango_layout_set_font_description);                                                                              \
    X(pango_layout_set_single_paragraph_mode);                                                                         \
    X(pango_layout_set_text);                                                                                          \
    X(pango_layout_set_width)

struct typesetter {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define TEXT_MEMBER(name) __typeof__(name) *name
    TEXT_FUNCTIONS(TEXT_MEMBER);
    PangoLayout *layout;
    PangoRectangle box; // Of the line that is set.
    pthread_t loader;
    bool asked, started;
    atomic_bool ready;
    void (*notify)(void *user);
    void *user;
};

static void make_layout(typesetter *fonts)
{
    PangoFontMap *map = fonts->pango_cairo_font_map_new();
    PangoContext *context = fonts->pango_font_map_create_context(map);
    // Text lies over pictures, where a desktop's subpixel rendering would leave coloured fringes.
    cairo_font_options_t *options = fonts->cairo_font_options_create();
    fonts->cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    fonts->pango_cairo_context_set_font_options(context, options);
    fonts->cairo_font_options_destroy(options);
    fonts->layout = fonts->pango_layout_new(context);
    fonts->pango_layout_set_single_paragraph_mode(fonts->layout, TRUE);
    fonts->pango_layout_set_auto_dir(fonts->layout, FALSE); // A name's extension is on its right in any script.
    fonts->pango_layout_set_ellipsize(fonts->layout, PANGO_ELLIPSIZE_MIDDLE);
    fonts->g_object_unref(context);
    fonts->g_object_unref(map);
}

static void *load(void *user)
{
    typesetter *fonts = user;
    void *library = dlopen("libpangocairo-1.0.so.0", RTLD_LAZY | RTLD_LOCAL);
    bool whole = library != NULL;
#define LOOK_UP(name) whole = whole && loaded_function(library, #name, &fonts->name)
    TEXT_FUNCTIONS(LOOK_UP);
    if (!whole) {
        complain("the window shows no text. Install Pango, which is libpangocairo-1.0-0 on Debian and Ubuntu (%s)",
                 dlerror());
        return NULL;
    }
    make_layout(fonts);
    // The first line reads the system's list of fonts.
    text_set(fonts, "texflow", (text_style){.size = 14, .width = 1000}, &(int32_t){0}, &(int32_t){0});
    fonts->ready = true;
    fonts->notify(fonts->user);
    return NULL;
}

typesetter *text_open(void (*notify)(void *user), void *user)
{
    typesetter *fonts = calloc(1, sizeof *fonts);
    if (fonts) {
        fonts->notify = notify;
        fonts->user = user;
    }
    return fonts;
}

void text_close(typesetter *fonts)
{
    if (fonts && fonts->started)
        pthread_join(fonts->loader, NULL);
    if (fonts && fonts->layout)
        fonts->g_object_unref(fonts->layout);
    free(fonts);
}

bool text_ready(typesetter *fonts)
{
    if (!fonts->asked)
        fonts->started =
            pthread_create(&fonts->loader, NULL, load, fonts) == 0 || complain("cannot start a thread to load fonts");
    fonts->asked = true;
    return fonts->ready;
}

void text_set(typesetter *fonts, const char *line, text_style style, int32_t *width, int32_t *height)
{
    char safe[TEXT_BYTES];
    text_escape(line, safe, sizeof safe);
    PangoFontDescription *font = fonts->pango_font_description_from_string(style.bold ? "Sans Bold" : "Sans");
    fonts->pango_font_description_set_absolute_size(font, style.size * PANGO_SCALE);
    fonts->pango_layout_set_font_description(fonts->layout, font);
    fonts->pango_font_description_free(font);
    fonts->pango_layout_set_width(fonts->layout, (style.width > 0 ? style.width : 1) * PANGO_SCALE);
    fonts->pango_layout_set_text(fonts->layout, safe, -1);
    fonts->pango_layout_get_pixel_extents(fonts->layout, NULL, &fonts->box);
    *width = fonts->box.width;
    *height = fonts->box.height;
}

void text_draw(typesetter *fonts, uint32_t *pixels)
{
    const PangoRectangle *box = &fonts->box;
    cairo_surface_t *surface = fonts->cairo_image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_ARGB32, box->width, box->height, box->width * (int)sizeof *pixels);
    cairo_t *pen = fonts->cairo_create(surface);
    fonts->cairo_set_source_rgb(pen, 1, 1, 1);
    fonts->cairo_move_to(pen, -box->x, -box->y);
    fonts->pango_cairo_show_layout(pen, fonts->layout);
    fonts->cairo_destroy(pen);
    fonts->cairo_surface_destroy(surface);
}
