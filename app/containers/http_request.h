// One range read over HTTP: what is asked, and what the replies mean. All of it runs on the thread that drives libcurl.
#ifndef HTTP_REQUEST_H
#define HTTP_REQUEST_H

#include "containers/libcurl.h"

#include <texflow/io.h>

// What tells one version of a file from another.
typedef struct http_version {
    uint64_t size; // UINT64_MAX if the server has not said.
    char tag[128], modified[64];
} http_version;

typedef struct http_file {
    bool seen;
    http_version version; // As first seen.
    // A server that ignores ranges sends the file once, into this.
    FILE *copy;
    bool copied;
    char address[];
} http_file;

typedef struct http_request {
    txf_read *read;
    http_file *file;
    size_t received;
    uint32_t failures; // In a row, with nothing received.

    // Of the present attempt.
    CURL *handle;
    long status;
    size_t header_bytes;
    uint64_t start; // Of the range that the reply says it holds.
    http_version version;
    bool judged, copying, progressed;

    txf_result result; // TXF_ERROR_AGAIN: worth another attempt.
    char cause[TXF_CAUSE_SIZE];
} http_request;

// Makes `handle`, to be run. If it stays NULL, the attempt is over and `result` is set.
void http_request_begin(const libcurl *curl, http_request *request);
// Frees `handle`, and sets `result`.
void http_request_end(const libcurl *curl, http_request *request, CURLcode code);

#endif
