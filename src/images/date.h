// When a picture was taken. The helper program includes this too.
#ifndef TXFI_DATE_H
#define TXFI_DATE_H

#include <stdint.h>
#include <time.h>

// Seconds from 1970 to the start of `text`, such as "2024:06:30 17:05:09", both on the camera's clock.
// 0 if it is no date, as when that clock was never set.
static inline int64_t txfi_exif_date(const char *text)
{
    struct tm parts = {0};
    return strptime(text, "%Y:%m:%d %H:%M:%S", &parts) ? timegm(&parts) : 0;
}

#endif
