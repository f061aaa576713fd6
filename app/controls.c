#include "controls.h"

#include "cli/message.h"
#include "wall/arrange.h"
#include "wall/browse.h"
#include "wall/navigate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double wheel_step = 1.25;
static const double key_step = 1.5;
static const double pan_step = 0.1; // Of the frame's shorter side.
static const double double_click_seconds = 0.4;
static const double double_click_pixels = 8;

// GLFW gives the pointer in screen units, which are not pixels on every HiDPI desktop.
static point to_pixels(const controls *input, double x, double y)
{
    int width = 0;
    int height = 0;
    glfwGetWindowSize(input->window, &width, &height);
    return (point){x * input->scene->eye.width / fmax(width, 1), y * input->scene->eye.height / fmax(height, 1)};
}

static point pointer_now(const controls *input)
{
    double x = 0;
    double y = 0;
    glfwGetCursorPos(input->window, &x, &y);
    return to_pixels(input, x, y);
}

// What keys act on: the pointer, or the middle of the frame when the pointer is elsewhere.
static point attention(const controls *input)
{
    const camera *eye = &input->scene->eye;
    point at = input->pointer;
    bool inside = at.x >= 0 && at.y >= 0 && at.x < eye->width && at.y < eye->height;
    return inside ? at : (point){eye->width / 2.0, eye->height / 2.0};
}

static void on_motion(GLFWwindow *window, double x, double y)
{
    controls *input = glfwGetWindowUserPointer(window);
    point at = to_pixels(input, x, y);
    if (input->dragging)
        navigate_pan(input->scene, (point){at.x - input->pointer.x, at.y - input->pointer.y});
    input->scene->pointer = input->pointer = at;
}

static void on_crossing(GLFWwindow *window, int entered)
{
    controls *input = glfwGetWindowUserPointer(window);
    if (!entered && !input->dragging)
        input->scene->pointer = input->pointer = (point){-1, -1};
}

static void on_button(GLFWwindow *window, int button, int action, int modifiers)
{
    (void)modifiers;
    controls *input = glfwGetWindowUserPointer(window);
    if (button != GLFW_MOUSE_BUTTON_LEFT && button != GLFW_MOUSE_BUTTON_MIDDLE)
        return;
    input->dragging = action == GLFW_PRESS;
    if (!input->dragging || button != GLFW_MOUSE_BUTTON_LEFT)
        return;
    bool twice = glfwGetTime() - input->clicked_at < double_click_seconds &&
                 hypot(input->pointer.x - input->clicked.x, input->pointer.y - input->clicked.y) < double_click_pixels;
    input->clicked = input->pointer;
    input->clicked_at = twice ? -HUGE_VAL : glfwGetTime();
    if (twice) {
        input->dragging = false;
        navigate_toggle_picture(input->scene, input->pointer);
    }
}

static void on_wheel(GLFWwindow *window, double across, double up)
{
    (void)across;
    controls *input = glfwGetWindowUserPointer(window);
    if (up != 0)
        navigate_zoom(input->scene, attention(input), pow(wheel_step, up));
}

static void rearrange(controls *input, int key)
{
    wall *scene = input->scene;
    arrangement_choice choice = scene->choice;
    if (key == GLFW_KEY_F2)
        choice.layout = arrange_offers(scene, choice.layout + 1) ? (choice.layout + 1) % LAYOUT_KINDS : LAYOUT_GRID;
    if (key == GLFW_KEY_F3)
        choice.sort = (choice.sort + 1) % SORT_KEYS;
    choice.reverse ^= key == GLFW_KEY_F4;
    scene->broken |= !arrange_choose(scene, &choice, attention(input));
}

static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers)
{
    (void)scancode;
    (void)modifiers;
    controls *input = glfwGetWindowUserPointer(window);
    wall *scene = input->scene;
    double step = round(pan_step * fmin(scene->eye.width, scene->eye.height));
    switch (action == GLFW_RELEASE ? GLFW_KEY_UNKNOWN : key) {
    case GLFW_KEY_LEFT: navigate_pan(scene, (point){step, 0}); break;
    case GLFW_KEY_RIGHT: navigate_pan(scene, (point){-step, 0}); break;
    case GLFW_KEY_UP: navigate_pan(scene, (point){0, step}); break;
    case GLFW_KEY_DOWN: navigate_pan(scene, (point){0, -step}); break;
    case GLFW_KEY_F2:
    case GLFW_KEY_F3:
    case GLFW_KEY_F4: rearrange(input, key); break;
    case GLFW_KEY_HOME:
    case GLFW_KEY_ESCAPE: scene->aim = AIM_WHOLE; break;
    case GLFW_KEY_ENTER:
    case GLFW_KEY_KP_ENTER:
        if (action == GLFW_PRESS)
            navigate_toggle_picture(scene, attention(input));
        break;
    default: break;
    }
}

// These go by the character, so that they are the same on every keyboard layout.
static void on_character(GLFWwindow *window, unsigned character)
{
    controls *input = glfwGetWindowUserPointer(window);
    switch (character) {
    case '+':
    case '=': navigate_zoom(input->scene, attention(input), key_step); break;
    case '-': navigate_zoom(input->scene, attention(input), 1 / key_step); break;
    case '0': input->scene->aim = AIM_WHOLE; break;
    case '1': navigate_true_size(input->scene, attention(input)); break;
    case 'q':
    case 'Q': glfwSetWindowShouldClose(window, GLFW_TRUE); break;
    default: break;
    }
}

static void on_expose(GLFWwindow *window)
{
    ((controls *)glfwGetWindowUserPointer(window))->exposed = true;
}

void controls_attach(controls *input, GLFWwindow *window, wall *scene)
{
    *input = (controls){.window = window, .scene = scene, .clicked_at = -HUGE_VAL};
    input->pointer = pointer_now(input);
    glfwSetWindowUserPointer(window, input);
    glfwSetCursorPosCallback(window, on_motion);
    glfwSetCursorEnterCallback(window, on_crossing);
    glfwSetMouseButtonCallback(window, on_button);
    glfwSetScrollCallback(window, on_wheel);
    glfwSetKeyCallback(window, on_key);
    glfwSetCharCallback(window, on_character);
    glfwSetWindowRefreshCallback(window, on_expose);
}

void controls_update_title(controls *input)
{
    const wall *scene = input->scene;
    uint32_t index = browse_pick(scene, attention(input));
    char name[sizeof input->title - 128] = "";
    char size_text[32] = "";
    const char *found = wall_picture_at(scene, index).file.name;
    if (found) {
        text_escape(found, name, sizeof name);
        frame_size size = wall_picture_size(scene, index);
        if (size.width > 0)
            (void)snprintf(size_text, sizeof size_text, " (%" PRIu32 "x%" PRIu32 ")", size.width, size.height);
    }
    char title[sizeof input->title];
    (void)snprintf(title, sizeof title, "%s%s%s%" PRIu32 " image%s - texflow", name, size_text, *name ? " - " : "",
                   scene->found.stats.scan.images, scene->found.stats.scan.images == 1 ? "" : "s");
    if (strcmp(title, input->title) != 0)
        glfwSetWindowTitle(input->window, memcpy(input->title, title, sizeof title));
}
