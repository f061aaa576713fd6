// Range reads of http(s) addresses, as an I/O hook. Other names are left to be ordinary files.
#ifndef HTTP_H
#define HTTP_H

#include <texflow/io.h>

typedef struct http http;

typedef struct http_desc {
    bool threaded;     // Requests run on a thread, started at the first address. Otherwise call http_poll.
    uint32_t retry_ms; // The first pause before a failed request is repeated. 0 selects 100.
} http_desc;

bool http_is_address(const char *name);

// Loads nothing yet. NULL if memory has run out.
http *http_create(http_desc desc);
// Close its files first. NULL is allowed.
void http_destroy(http *web);
txf_io http_hook(http *web);
// False if there is nothing for the caller to move on.
bool http_poll(http *web, uint32_t timeout_ms);

#endif
