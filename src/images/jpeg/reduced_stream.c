#include "images/jpeg/reduced_stream.h"

#include "base/numbers.h"
#include "images/jpeg/reduced_header.h"

void txfi_stream_open(txfi_stream *stream, const txfi_reduced_input *input)
{
    memset(stream, 0, offsetof(txfi_stream, restarts));
    stream->input = *input;
}

// Keeps the bytes not yet used, and reads more behind them.
static void read_more(txfi_stream *stream)
{
    if (stream->file_ended)
        return;
    uint32_t kept = stream->raw_size - stream->raw_at;
    memmove(stream->raw, stream->raw + stream->raw_at, kept);
    size_t room = sizeof stream->raw - kept;
    size_t got = 0;
    stream->read_result = stream->input.read(stream->input.user, stream->offset, stream->raw + kept, room, &got);
    if (stream->read_result != TXF_OK)
        got = 0;
    stream->file_ended = got < room;
    stream->offset += got;
    stream->raw_at = 0;
    stream->raw_size = kept + (uint32_t)got;
}

const uint8_t *txfi_stream_take(txfi_stream *stream, uint32_t size)
{
    if (stream->raw_size - stream->raw_at < size)
        read_more(stream);
    if (stream->raw_size - stream->raw_at < size)
        return NULL;
    stream->raw_at += size;
    return stream->raw + stream->raw_at - size;
}

void txfi_stream_skip(txfi_stream *stream, uint32_t size)
{
    uint32_t held = TXFI_MIN(size, stream->raw_size - stream->raw_at);
    stream->raw_at += held;
    stream->offset += size - held;
}

static void take_marker(txfi_stream *stream, uint8_t marker)
{
    if (marker != TXFI_MARKER_RST0 + stream->next_number) {
        stream->ending = marker == TXFI_MARKER_EOI ? TXF_ERROR_TRUNCATED : TXF_ERROR_CORRUPT;
        return;
    }
    stream->next_number = (stream->next_number + 1) % 8;
    stream->restarts[stream->restart_count++] = stream->size * 8;
    memset(stream->bytes + stream->size, 0xff, TXFI_RESTART_BITS / 8);
    stream->size += TXFI_RESTART_BITS / 8;
}

static bool has_room(const txfi_stream *stream)
{
    return stream->ending == TXF_OK && stream->size < TXFI_STREAM_BYTES && stream->restart_count < TXFI_STREAM_RESTARTS;
}

// Moves what has been read into the window. A last 0xff stays behind, since its meaning is in the next byte.
static void unstuff(txfi_stream *stream)
{
    while (has_room(stream) && stream->raw_at < stream->raw_size) {
        const uint8_t *from = stream->raw + stream->raw_at;
        uint32_t most = TXFI_MIN(stream->raw_size - stream->raw_at, TXFI_STREAM_BYTES - stream->size);
        const uint8_t *escape = memchr(from, 0xff, most);
        uint32_t plain = escape ? (uint32_t)(escape - from) : most;
        memcpy(stream->bytes + stream->size, from, plain);
        stream->size += plain;
        stream->raw_at += plain;
        if (!escape || stream->raw_size - stream->raw_at < 2)
            return;
        bool is_fill = escape[1] == 0xff;
        stream->raw_at += is_fill ? 1 : 2;
        if (escape[1] == 0)
            stream->bytes[stream->size++] = 0xff;
        else if (!is_fill)
            take_marker(stream, escape[1]);
    }
}

static void drop_front(txfi_stream *stream, uint32_t size)
{
    stream->size -= size;
    memmove(stream->bytes, stream->bytes + size, stream->size);
    stream->restart_count -= stream->restart_at;
    for (uint32_t i = 0; i < stream->restart_count; i++)
        stream->restarts[i] = stream->restarts[stream->restart_at + i] - size * 8;
    stream->restart_at = 0;
}

uint32_t txfi_stream_advance(txfi_stream *stream, uint32_t position)
{
    if (stream->ending != TXF_OK || stream->size - position / 8 > TXFI_STREAM_BYTES / 2 ||
        stream->restart_count - stream->restart_at > TXFI_STREAM_RESTARTS / 2)
        return position;
    drop_front(stream, position / 8);
    unstuff(stream);
    if (has_room(stream)) {
        read_more(stream);
        unstuff(stream);
    }
    if (has_room(stream) && stream->file_ended)
        stream->ending = stream->read_result == TXF_OK ? TXF_ERROR_TRUNCATED : stream->read_result;
    memset(stream->bytes + stream->size, 0xff, sizeof stream->bytes - TXFI_STREAM_BYTES - TXFI_RESTART_BITS / 8);
    return position % 8;
}
