#include "containers/libcurl.h"

#include "cli/loaded.h"
#include "cli/message.h"

bool libcurl_load(libcurl *curl)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool whole = library != NULL;
#define LOOK_UP(name) whole = whole && loaded_function(library, "curl_" #name, &curl->name)
    LIBCURL_FUNCTIONS(LOOK_UP);
    if (!whole)
        return complain("addresses need libcurl: %s", dlerror());
    CURLcode code = curl->global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK || complain("libcurl cannot start: %s", curl->easy_strerror(code));
}
