// libcurl, loaded when it is first needed.
#ifndef LIBCURL_H
#define LIBCURL_H

#define CURL_DISABLE_DEPRECATION // The options that replace the old ones need libcurl 7.85.
#include <curl/curl.h>
#include <stdbool.h>

#define LIBCURL_FUNCTIONS(X)                                                                                           \
    X(global_init);                                                                                                    \
    X(easy_init);                                                                                                      \
    X(easy_setopt);                                                                                                    \
    X(easy_getinfo);                                                                                                   \
    X(easy_strerror);                                                                                                  \
    X(easy_cleanup);                                                                                                   \
    X(multi_init);                                                                                                     \
    X(multi_add_handle);                                                                                               \
    X(multi_remove_handle);                                                                                            \
    X(multi_perform);                                                                                                  \
    X(multi_poll);                                                                                                     \
    X(multi_wakeup);                                                                                                   \
    X(multi_info_read);                                                                                                \
    X(multi_cleanup)

typedef struct libcurl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER);
} libcurl;

// It stays loaded. False, after a message, on failure.
bool libcurl_load(libcurl *curl);

#endif
