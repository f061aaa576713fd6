#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void txfi_log(const txf_log *log, txf_message id, const char *format, ...)
{
    char text[4608]; // A longest path, and a cause.
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (log->write)
        log->write(log->user, id, text);
    else
        (void)fprintf(stderr, "texflow: %s\n", text);
}

static void ignore_message(void *user, txf_message id, const char *text)
{
    (void)user;
    (void)id;
    (void)text;
}

txf_log txfi_log_silent(void)
{
    return (txf_log){.write = ignore_message};
}
