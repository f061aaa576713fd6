#include "cli/message.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

enum { LONGEST_MESSAGE = 8192, ESCAPE_BYTES = 4 };

static const char clear_line[] = "\r\033[K";

void text_escape(const char *text, char *out, size_t capacity)
{
    const char *end = text + strlen(text);
    char *last = out + capacity - 1;
    while (text < end && last - out >= ESCAPE_BYTES) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, (size_t)(end - text), &(mbstate_t){0});
        if (length <= ESCAPE_BYTES && iswprint((wint_t)character)) {
            out = mempcpy(out, text, length);
            text += length;
        } else {
            out += snprintf(out, ESCAPE_BYTES + 1, "\\x%02x", (unsigned char)*text++);
        }
    }
    *out = '\0';
}

const char *text_as_utf8(const char *text, char room[TEXT_BYTES])
{
    if (mbstowcs(NULL, text, 0) != (size_t)-1)
        return text;
    text_escape(text, room, TEXT_BYTES);
    return room;
}

void print_json_text(const char *key, const char *text)
{
    char room[TEXT_BYTES], safe[TEXT_BYTES], quoted[2 * TEXT_BYTES];
    (void)snprintf(safe, sizeof safe, "%s", text_as_utf8(text, room));
    cJSON item = {.type = *text ? cJSON_String : cJSON_NULL, .valuestring = safe};
    printf(", \"%s\": %s", key, cJSON_PrintPreallocated(&item, quoted, sizeof quoted, false) ? quoted : "null");
}

// A command that takes no address may still be given one, and quote it.
static void hide_credentials(char *text)
{
    for (char *host = text; (host = strcasestr(host, "http"));) {
        host += 4 + strspn(host + 4, "sS");
        if (strncmp(host, ":/", 2) != 0)
            continue;
        host += 1 + strspn(host + 1, "/");
        const char *at = memrchr(host, '@', strcspn(host, "/ "));
        if (at)
            memmove(host, at + 1, strlen(at + 1) + 1);
    }
}

bool complain(const char *format, ...)
{
    char text[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hide_credentials(text);
    char safe[LONGEST_MESSAGE * ESCAPE_BYTES];
    text_escape(text, safe, sizeof safe);
    (void)fprintf(stderr, "%stexflow: %s\n", isatty(STDERR_FILENO) ? clear_line : "", safe);
    return false;
}

static void write_log(void *user, txf_message id, const char *text)
{
    (void)user;
    (void)id;
    complain("%s", text);
}

txf_log message_log(void)
{
    return (txf_log){.write = write_log};
}

void message_progress(uint64_t done, uint64_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    if (done < total)
        (void)fprintf(stderr, "%s%" PRIu64 " of %" PRIu64 " images", clear_line, done, total);
    else
        (void)fputs(clear_line, stderr);
}

void message_bar(const char *label, float done)
{
    static const char full[] = "##############################";
    const int width = sizeof full - 1, filled = (int)(done * (float)width);
    char safe[40];
    text_escape(label, safe, sizeof safe);
    if (isatty(STDERR_FILENO))
        (void)fprintf(stderr, "%s[%-*.*s] %3d%% %s", clear_line, width, filled, full, (int)(100 * done), safe);
}
