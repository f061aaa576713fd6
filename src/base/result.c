#include <texflow/base.h>

#define QUOTE(text) #text
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *txf_version(void)
{
    return DOTTED(TXF_VERSION_MAJOR, TXF_VERSION_MINOR, TXF_VERSION_PATCH);
}

const char *txf_result_text(txf_result result)
{
    switch (result) {
    case TXF_OK: return "no error";
    case TXF_ERROR_AGAIN: return "no room just now";
    case TXF_ERROR_ARGUMENT: return "invalid argument";
    case TXF_ERROR_HANDLE: return "null or stale handle";
    case TXF_ERROR_MEMORY: return "out of memory";
    case TXF_ERROR_LIMIT: return "past a limit";
    case TXF_ERROR_IO: return "read or write failed";
    case TXF_ERROR_CORRUPT: return "damaged data";
    case TXF_ERROR_TRUNCATED: return "data ends early";
    case TXF_ERROR_UNSUPPORTED: return "not supported";
    case TXF_ERROR_CHANGED: return "changed while in use";
    case TXF_ERROR_CANCELLED: return "cancelled";
    case TXF_ERROR_DEVICE: return "graphics device failed";
    }
    return "unknown error";
}
