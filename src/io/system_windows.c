#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <windows.h>

enum { LONGEST_NAME = 4096, LONGEST_READ = 1 << 30 };

static int fail(int error)
{
    errno = error;
    return -1;
}

static int errno_of(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME: return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION: return EACCES;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    default: return EIO;
    }
}

static HANDLE handle_of(int descriptor)
{
    return (HANDLE)_get_osfhandle(descriptor); // NOLINT(performance-no-int-to-ptr): the runtime keeps it as a number.
}

int txfi_system_open(const char *name)
{
    wchar_t wide[LONGEST_NAME];
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, wide, LONGEST_NAME))
        return fail(GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ);
    // Not _wopen, which would keep others from renaming or deleting the file for as long as it is open.
    HANDLE file = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return fail(errno_of(GetLastError()));
    int descriptor = _open_osfhandle((intptr_t)file, _O_RDONLY | _O_NOINHERIT);
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

int64_t txfi_system_read(int descriptor, const struct iovec *parts, int count, uint64_t offset)
{
    (void)count;
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD wanted = (DWORD)(parts->iov_len < LONGEST_READ ? parts->iov_len : LONGEST_READ);
    DWORD got = 0;
    if (!ReadFile(handle_of(descriptor), parts->iov_base, wanted, &got, &place) && GetLastError() != ERROR_HANDLE_EOF)
        return fail(EIO);
    return got;
}

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

int txfi_system_identify(int descriptor, txfi_file_identity *out)
{
    BY_HANDLE_FILE_INFORMATION seen;
    if (!GetFileInformationByHandle(handle_of(descriptor), &seen))
        return fail(EIO);
    *out = (txfi_file_identity){seen.dwVolumeSerialNumber, joined(seen.nFileIndexHigh, seen.nFileIndexLow),
                                joined(seen.nFileSizeHigh, seen.nFileSizeLow),
                                joined(seen.ftLastWriteTime.dwHighDateTime, seen.ftLastWriteTime.dwLowDateTime)};
    return 0;
}

const char *txfi_system_cause(int error, char *text, size_t size)
{
    (void)strerror_s(text, size, error);
    return text;
}
