// The window's pointer and keys, and its title.
#ifndef CONTROLS_H
#define CONTROLS_H

#include "wall/wall.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#define CONTROLS_HELP                                                                                                  \
    "  drag, arrows          pan\n"                                                                                    \
    "  wheel, + and -        zoom about the pointer\n"                                                                 \
    "  double click, Enter   fit the picture under the pointer, and go back\n"                                         \
    "  1                     true size\n"                                                                              \
    "  0, Home, Escape       the whole wall\n"                                                                         \
    "  F2, F3, F4            the next layout, the next sort, and the other way round\n"                                \
    "  Q                     quit\n"

typedef struct controls {
    GLFWwindow *window;
    wall *scene;
    bool exposed; // The window's content was lost. Clear this when it is drawn.
    bool dragging;
    point pointer; // Pixels of the frame.
    double clicked_at;
    point clicked;
    char title[1024];
} controls;

// `input` must stay where it is while the window takes events.
void controls_attach(controls *input, GLFWwindow *window, wall *scene);

// Names the picture under the pointer.
void controls_update_title(controls *input);

#endif
