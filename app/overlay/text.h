// Lines of text in any script, by Pango and Cairo. They are loaded on a thread, when text is first asked for.
#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct typesetter typesetter;

typedef struct text_style {
    int32_t size;  // Of an em, in pixels.
    int32_t width; // A longer line loses its middle.
    int32_t bold;
} text_style;

// `notify` is called on that thread, once text can be set. NULL if memory runs out.
typesetter *text_open(void (*notify)(void *user), void *user);
// NULL is allowed.
void text_close(typesetter *fonts);

// Starts the loading. False until it has ended, and for good, after a message, if it fails.
bool text_ready(typesetter *fonts);

// Lays out one line, and gives its size in pixels. Any bytes are plain text.
void text_set(typesetter *fonts, const char *line, text_style style, int32_t *width, int32_t *height);
// Draws that line in white, as 0xAARRGGBB weighted by alpha, over zeroed pixels of that size.
void text_draw(typesetter *fonts, uint32_t *pixels);

#endif
