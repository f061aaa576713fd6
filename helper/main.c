#include "helper.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SOCKET = STDIN_FILENO };

// The socket closes however the host ends, so the helper goes with it even while a codec hangs.
static void *follow_host(void *unused)
{
    (void)unused;
    while (poll(&(struct pollfd){.fd = SOCKET}, 1, -1) <= 0)
        continue;
    _exit(EXIT_SUCCESS);
}

static txfi_note hear(int *descriptor)
{
    txfi_note note;
    if (txfi_note_receive(SOCKET, &note, sizeof note, MSG_WAITALL, descriptor) != sizeof note)
        _exit(EXIT_SUCCESS);
    if (note.version != TXFI_PROTOCOL_VERSION || note.format >= TXFI_HELPER_FORMATS) {
        txfi_note_send(SOCKET, (txfi_note){.kind = TXFI_NOTE_CLOSE}, -1); // Its version tells the host why.
        _exit(EXIT_FAILURE);
    }
    return note;
}

// Only the first line of `cause` is sent.
static void send_fault(txf_result result, const char *cause)
{
    txfi_note note = {.kind = TXFI_NOTE_FAULT, .result = result};
    (void)snprintf(note.cause, sizeof note.cause, "%.*s", (int)strcspn(cause, "\n"), *cause ? cause : "no cause given");
    txfi_note_send(SOCKET, note, -1);
}

// A codec reports a disk or a share that fails as it does damage. The host keeps what a damaged file shows.
static void send_failure(int file)
{
    char bytes[65536];
    ssize_t count = 0;
    for (off_t at = 0; (count = pread(file, bytes, sizeof bytes, at)) > 0;)
        at += count;
    if (count < 0)
        send_fault(TXF_ERROR_IO, strerror(errno));
    else
        send_fault(TXF_ERROR_CORRUPT, vips_error_buffer());
}

// Takes `picture`, which may be NULL. `taken` is its date, unless that is 0.
static void serve_picture(int file, txfi_helper_format format, VipsImage *picture, int64_t taken)
{
    if (!picture) {
        send_fault(TXF_ERROR_CORRUPT, vips_error_buffer());
        return;
    }
    const void *profile = NULL;
    txfi_note header = load_describe(picture, format, &profile);
    header.taken = taken != 0 ? taken : header.taken;
    txfi_note_send(SOCKET, header, -1);
    send_bytes(SOCKET, profile, header.bytes);
    int none = -1;
    txfi_note order = hear(&none);
    if (order.kind == TXFI_NOTE_START && order.scale < 1) {
        g_object_unref(picture);
        picture = load_picture(file, format, &order);
    }
    if (order.kind == TXFI_NOTE_START && !(picture && rows_send(SOCKET, picture, format == TXFI_HELPER_EXR)))
        send_failure(file);
    if (picture)
        g_object_unref(picture);
}

static void serve(int file, txfi_helper_format format)
{
    raw_preview raw = {.jpeg = -1};
    if (format == TXFI_HELPER_RAW || format == TXFI_HELPER_TIFF)
        raw = raw_find_preview(file);
    if (raw.jpeg >= 0) {
        txfi_note_send(SOCKET, (txfi_note){.kind = TXFI_NOTE_JPEG, .orientation = raw.orientation, .taken = raw.taken},
                       raw.jpeg);
        close(raw.jpeg);
    } else if (raw.bitmap) {
        vips_image_set_int(raw.bitmap, VIPS_META_ORIENTATION, (int)raw.orientation);
        serve_picture(file, TXFI_HELPER_RAW, raw.bitmap, raw.taken);
    } else if (raw.is_raw || format == TXFI_HELPER_RAW) {
        send_fault(TXF_ERROR_UNSUPPORTED, "LibRaw finds no preview in this camera RAW file");
    } else if (!load_is_possible(format)) {
        send_fault(TXF_ERROR_UNSUPPORTED, "the codec for this format is not installed in libvips");
    } else {
        int64_t taken = format == TXFI_HELPER_TIFF ? tiff_date(file) : 0; // First, as it moves the file's offset.
        serve_picture(file, format, load_picture(file, format, NULL), taken);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    // A large buffer lets a band of rows be sent without a switch to the host and back.
    if (setsockopt(SOCKET, SOL_SOCKET, SO_SNDBUF, &(int){1 << 20}, sizeof(int)) != 0) {
        (void)fputs("texflow-decode decodes pictures for texflow, which starts it when needed.\n", stderr);
        return 2;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // One file's memory is kept for the next, up to a point: the system would have to clear it again.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    setenv("VIPS_DISC_THRESHOLD", "4g", 1); // The host has budgeted for the picture in memory.
    pthread_t follower;
    if (pthread_create(&follower, NULL, follow_host, NULL) != 0 || VIPS_INIT(argv[0]) != 0)
        return EXIT_FAILURE;
    vips_concurrency_set(1); // The host starts a helper for each CPU.
    vips_cache_set_max(0);
    for (;;) {
        int file = -1;
        txfi_note order = hear(&file);
        if (order.kind != TXFI_NOTE_OPEN || file < 0)
            _exit(EXIT_FAILURE);
        vips_error_clear();
        serve(file, (txfi_helper_format)order.format);
        close(file);
    }
}
