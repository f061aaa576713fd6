// Where an example draws: a window, or else an image that it can save. None of this is about texflow.
#ifndef DISPLAY_H
#define DISPLAY_H

#include <host.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

enum { DISPLAY_FRAMES_IN_FLIGHT = 2 };

// Start it zeroed but for the first four. Functions that return false have said why.
typedef struct display {
    const char *program; // For messages.
    const char *title;   // NULL for no window.
    uint32_t width, height;

    GLFWwindow *window;
    host_device gpu;
    host_frames frames;
    host_swapchain chain;
    host_image colour, depth;
    host_buffer saved;
} display;

#define DISPLAY_COLOUR_FORMAT VK_FORMAT_R8G8B8A8_SRGB
#define DISPLAY_DEPTH_FORMAT VK_FORMAT_D32_SFLOAT

// Stop and close it even if this fails.
bool display_open(display *out);
// Waits for the frames in flight. After it, what they used can be destroyed.
void display_stop(display *out);
void display_close(display *out);

// Takes the window's events, and waits while it is minimised. False once it is closed or Q is pressed.
bool display_stays_open(display *out);
// Starts a frame, whose commands draw to `colour` and `depth`.
bool display_begin(display *out);
// Submits it. With no window, it waits for the picture.
bool display_end(display *out);
// With no window: the last frame, as a PNG file.
bool display_save(const display *out, const char *path);

#endif
