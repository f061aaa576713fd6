#include "controls.h"

#include "cli/message.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

static const struct {
    int code;
    viewer_key key;
} keys[] = {
    {GLFW_KEY_LEFT, PRESS_LEFT},       {GLFW_KEY_RIGHT, PRESS_RIGHT},     {GLFW_KEY_UP, PRESS_UP},
    {GLFW_KEY_DOWN, PRESS_DOWN},       {GLFW_KEY_PAGE_UP, PRESS_PAGE_UP}, {GLFW_KEY_PAGE_DOWN, PRESS_PAGE_DOWN},
    {GLFW_KEY_HOME, PRESS_HOME},       {GLFW_KEY_END, PRESS_END},         {GLFW_KEY_ENTER, PRESS_ENTER},
    {GLFW_KEY_KP_ENTER, PRESS_ENTER},  {GLFW_KEY_ESCAPE, PRESS_ESCAPE},   {GLFW_KEY_BACKSPACE, PRESS_BACKSPACE},
    {GLFW_KEY_TAB, PRESS_TAB},         {GLFW_KEY_F1, PRESS_HELP},         {GLFW_KEY_F2, PRESS_LAYOUT},
    {GLFW_KEY_F3, PRESS_SORT},         {GLFW_KEY_F4, PRESS_REVERSE},      {GLFW_KEY_F5, PRESS_RELOAD},
    {GLFW_KEY_F11, PRESS_FULL_SCREEN}, {GLFW_KEY_F12, PRESS_STATISTICS},
};

static viewer *viewer_of(GLFWwindow *window)
{
    return ((controls *)glfwGetWindowUserPointer(window))->user;
}

static unsigned modifiers_of(int bits)
{
    return (bits & GLFW_MOD_SHIFT ? PRESS_SHIFT : 0U) | (bits & GLFW_MOD_CONTROL ? PRESS_CONTROL : 0U);
}

// GLFW gives the pointer in screen units, which are not pixels on every HiDPI desktop.
static void on_motion(GLFWwindow *window, double x, double y)
{
    int units[2] = {0}, pixels[2] = {0};
    glfwGetWindowSize(window, &units[0], &units[1]);
    glfwGetFramebufferSize(window, &pixels[0], &pixels[1]);
    viewer_point(viewer_of(window), (point){x * pixels[0] / fmax(units[0], 1), y * pixels[1] / fmax(units[1], 1)},
                 glfwGetTime());
}

static void on_crossing(GLFWwindow *window, int entered)
{
    if (!entered && !viewer_of(window)->pressed)
        viewer_point(viewer_of(window), (point){-1, -1}, glfwGetTime());
}

static void on_button(GLFWwindow *window, int button, int action, int modifiers)
{
    static const viewer_button buttons[] = {[GLFW_MOUSE_BUTTON_LEFT] = BUTTON_LEFT,
                                            [GLFW_MOUSE_BUTTON_RIGHT] = BUTTON_RIGHT,
                                            [GLFW_MOUSE_BUTTON_MIDDLE] = BUTTON_MIDDLE};
    if (button <= GLFW_MOUSE_BUTTON_MIDDLE)
        viewer_click(viewer_of(window), buttons[button], action == GLFW_PRESS, modifiers_of(modifiers), glfwGetTime());
}

static void on_wheel(GLFWwindow *window, double left, double up)
{
    bool shift = glfwGetKey(window, GLFW_KEY_LEFT_SHIFT) || glfwGetKey(window, GLFW_KEY_RIGHT_SHIFT);
    viewer_scroll(viewer_of(window), (point){left, up}, shift ? PRESS_SHIFT : 0, glfwGetTime());
}

// The letter on the key in the user's layout, or in a layout with no Latin letters, that on a US keyboard.
static unsigned letter_of(int code, int scancode)
{
    const char *name = glfwGetKeyName(code, scancode);
    int letter = name && isascii(name[0]) ? toupper(name[0]) : code;
    return letter >= 'A' && letter <= 'Z' ? (unsigned)letter : PRESS_KEYS;
}

static void on_key(GLFWwindow *window, int code, int scancode, int action, int modifiers)
{
    unsigned key = modifiers & GLFW_MOD_CONTROL ? letter_of(code, scancode) : PRESS_KEYS;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        key = keys[i].code == code ? keys[i].key : key;
    if (action == GLFW_RELEASE)
        viewer_release(viewer_of(window), key);
    else if (key != PRESS_KEYS && !(modifiers & (GLFW_MOD_ALT | GLFW_MOD_SUPER))) // Those are the desktop's.
        viewer_press(viewer_of(window), key, modifiers_of(modifiers) | (action == GLFW_REPEAT ? PRESS_REPEAT : 0U),
                     glfwGetTime());
}

static void on_character(GLFWwindow *window, unsigned character)
{
    char text[MB_LEN_MAX + 1] = "";
    if (wcrtomb(text, (wchar_t)character, &(mbstate_t){0}) != (size_t)-1)
        viewer_type(viewer_of(window), text, glfwGetTime());
}

static void on_drop(GLFWwindow *window, int count, const char **paths)
{
    viewer_reload(viewer_of(window), paths, (size_t)count, glfwGetTime());
}

static void on_expose(GLFWwindow *window)
{
    ((controls *)glfwGetWindowUserPointer(window))->exposed = true;
}

static void copy(void *input, const char *text)
{
    glfwSetClipboardString(((controls *)input)->window, text);
}

static const char *paste(void *input)
{
    return glfwGetClipboardString(((controls *)input)->window);
}

static void toggle_full_screen(void *user)
{
    controls *input = user;
    window_toggle_full_screen(input->window, &input->windowed);
}

void controls_attach(controls *input, GLFWwindow *window, viewer *user)
{
    *input = (controls){.window = window, .user = user};
    user->desktop = (viewer_desktop){copy, paste, toggle_full_screen, input};
    glfwSetWindowUserPointer(window, input);
    glfwSetCursorPosCallback(window, on_motion);
    glfwSetCursorEnterCallback(window, on_crossing);
    glfwSetMouseButtonCallback(window, on_button);
    glfwSetScrollCallback(window, on_wheel);
    glfwSetKeyCallback(window, on_key);
    glfwSetCharCallback(window, on_character);
    glfwSetDropCallback(window, on_drop);
    glfwSetWindowRefreshCallback(window, on_expose);
    point at = {0, 0};
    glfwGetCursorPos(window, &at.x, &at.y);
    on_motion(window, at.x, at.y);
}

void controls_update(controls *input)
{
    float scale = 1;
    glfwGetWindowContentScale(input->window, NULL, &scale);
    input->user->scale = fmin(fmax((double)scale, 0.5), 8);

    const wall *scene = input->user->scene;
    uint32_t place = viewer_subject(input->user);
    char name[sizeof input->title - 128] = "";
    char size_text[32] = "";
    const char *found = wall_picture_at(scene, place).file.name;
    if (found) {
        text_escape(found, name, sizeof name);
        frame_size size = wall_picture_size(scene, place);
        if (size.width > 0)
            (void)snprintf(size_text, sizeof size_text, " (%" PRIu32 "x%" PRIu32 ")", size.width, size.height);
    }
    char title[sizeof input->title];
    (void)snprintf(title, sizeof title, "%s%s%s%" PRIu32 " image%s - ? for help - texflow", name, size_text,
                   *name ? " - " : "", scene->found.stats.scan.images, scene->found.stats.scan.images == 1 ? "" : "s");
    if (strcmp(title, input->title) != 0)
        glfwSetWindowTitle(input->window, memcpy(input->title, title, sizeof title));
}
