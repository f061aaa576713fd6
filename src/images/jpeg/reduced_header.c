#include "images/jpeg/reduced_header.h"

#include "images/input.h"

// Bounds the time that opening takes. Fill bytes count too.
enum { MOST_MARKERS = 4096 };

typedef struct parser {
    txfi_frame *frame;
    uint32_t quantisers, dc_tables, ac_tables; // A bit for each slot that is filled.
    bool jfif, adobe;
    uint8_t adobe_transform;
} parser;

static bool is_filled(uint32_t slots, uint32_t slot)
{
    return slot < TXFI_TABLE_SLOTS && (slots >> slot & 1);
}

static bool has_usual_sampling(const txfi_frame *frame)
{
    const txfi_frame_component *luma = &frame->components[0];
    const txfi_frame_component *blue = &frame->components[1];
    const txfi_frame_component *red = &frame->components[2];
    return blue->across == red->across && blue->down == red->down && luma->down <= 2 && luma->down % blue->down == 0 &&
           luma->across % blue->across == 0 && luma->across / blue->across != 3 &&
           frame->mcu_blocks <= TXFI_MAX_MCU_BLOCKS;
}

static bool parse_frame(txfi_frame *frame, uint8_t marker, const uint8_t *bytes, uint32_t size)
{
    if (frame->component_count || size < 6 || bytes[0] != 8 || (bytes[5] != 1 && bytes[5] != 3) ||
        size != 6 + 3U * bytes[5])
        return false;
    frame->component_count = bytes[5];
    frame->info = (txfi_reduced_info){
        .width = txfi_big_endian(bytes + 3, 2),
        .height = txfi_big_endian(bytes + 1, 2),
        .grey = frame->component_count == 1,
        .progressive = marker == TXFI_MARKER_SOF2,
    };
    for (uint32_t i = 0; i < frame->component_count; i++) {
        const uint8_t *fields = bytes + 6 + 3 * i;
        txfi_frame_component *component = &frame->components[i];
        *component = (txfi_frame_component){
            .id = fields[0], .across = fields[1] >> 4, .down = fields[1] & 15, .quantiser = fields[2]};
        if (component->across < 1 || component->across > 4 || component->down < 1 || component->down > 4)
            return false;
        // A scan of one component is not interleaved, so its factors mean nothing.
        if (frame->info.grey)
            component->across = component->down = 1;
        frame->mcu_blocks += (uint32_t)component->across * component->down;
    }
    return frame->info.width && frame->info.height && (frame->info.grey || has_usual_sampling(frame));
}

static bool parse_quantisers(parser *state, const uint8_t *bytes, uint32_t size)
{
    for (uint32_t at = 0; at < size;) {
        uint32_t width = (bytes[at] >> 4) + 1U;
        uint32_t slot = bytes[at++] & 15U;
        if (width > 2 || slot >= TXFI_TABLE_SLOTS || size - at < 64 * width)
            return false;
        for (uint32_t i = 0; i < 64; i++, at += width)
            state->frame->quantisers[slot][i] = (uint16_t)(width == 2 ? txfi_big_endian(bytes + at, 2) : bytes[at]);
        state->quantisers |= 1U << slot;
    }
    return true;
}

static bool parse_huffman(parser *state, const uint8_t *bytes, uint32_t size)
{
    for (uint32_t at = 0; at < size;) {
        uint32_t kind = bytes[at] >> 4;
        uint32_t slot = bytes[at++] & 15U;
        if (kind > 1 || slot >= TXFI_TABLE_SLOTS)
            return false;
        txfi_huffman_spec *spec = kind ? &state->frame->ac[slot] : &state->frame->dc[slot];
        uint32_t used = txfi_huffman_spec_read(spec, kind == 0, bytes + at, size - at);
        if (!used)
            return false;
        at += used;
        *(kind ? &state->ac_tables : &state->dc_tables) |= 1U << slot;
    }
    return true;
}

// No field says so. This is libjpeg's order of evidence, so that both decoders show one picture.
static bool is_rgb(const parser *state)
{
    const txfi_frame_component *components = state->frame->components;
    if (state->frame->info.grey || state->jfif)
        return false;
    if (state->adobe)
        return state->adobe_transform == 0;
    return components[0].id == 'R' && components[1].id == 'G' && components[2].id == 'B';
}

static bool parse_scan(const parser *state, const uint8_t *bytes, uint32_t size)
{
    txfi_frame *frame = state->frame;
    if (!frame->component_count || size != 4 + 2 * frame->component_count || bytes[0] != frame->component_count ||
        is_rgb(state))
        return false;
    for (uint32_t i = 0; i < frame->component_count; i++) {
        txfi_frame_component *component = &frame->components[i];
        component->dc = bytes[2 + 2 * i] >> 4;
        component->ac = frame->info.progressive ? 0 : bytes[2 + 2 * i] & 15;
        if (bytes[1 + 2 * i] != component->id || !is_filled(state->quantisers, component->quantiser) ||
            !is_filled(state->dc_tables, component->dc) ||
            !(frame->info.progressive || is_filled(state->ac_tables, component->ac)))
            return false;
    }
    if (!frame->info.progressive)
        return true;
    // The scan must be of DC terms, and lack one bit at most: more would show as bands.
    const uint8_t *selection = bytes + size - 3;
    frame->dc_shift = selection[2];
    return selection[0] == 0 && selection[1] == 0 && frame->dc_shift <= 1;
}

static bool parse_segment(parser *state, uint8_t marker, const uint8_t *bytes, uint32_t size)
{
    switch (marker) {
    case TXFI_MARKER_SOF0:
    case TXFI_MARKER_SOF1:
    case TXFI_MARKER_SOF2: return parse_frame(state->frame, marker, bytes, size);
    case TXFI_MARKER_DQT: return parse_quantisers(state, bytes, size);
    case TXFI_MARKER_DHT: return parse_huffman(state, bytes, size);
    case TXFI_MARKER_SOS: return parse_scan(state, bytes, size);
    case TXFI_MARKER_DRI:
        if (size != 2)
            return false;
        state->frame->restart_interval = txfi_big_endian(bytes, 2);
        return true;
    case TXFI_MARKER_APP0: state->jfif |= size >= 14 && memcmp(bytes, "JFIF", 5) == 0; return true;
    case TXFI_MARKER_APP14:
        if (size >= 12 && memcmp(bytes, "Adobe", 5) == 0) {
            state->adobe = true;
            state->adobe_transform = bytes[11];
        }
        return true;
    default: return false;
    }
}

static bool read_segment(parser *state, txfi_stream *stream, uint8_t marker)
{
    const uint8_t *length = txfi_stream_take(stream, 2);
    if (!length || txfi_big_endian(length, 2) < 2)
        return false;
    uint32_t size = txfi_big_endian(length, 2) - 2;
    if (marker == TXFI_MARKER_COM ||
        (marker > TXFI_MARKER_APP0 && marker <= TXFI_MARKER_APP15 && marker != TXFI_MARKER_APP14)) {
        txfi_stream_skip(stream, size);
        return true;
    }
    const uint8_t *bytes = txfi_stream_take(stream, size);
    return bytes && parse_segment(state, marker, bytes, size);
}

bool txfi_frame_read(txfi_frame *frame, txfi_stream *stream)
{
    memset(frame, 0, offsetof(txfi_frame, quantisers));
    parser state = {.frame = frame};
    const uint8_t *bytes = txfi_stream_take(stream, 2);
    if (!bytes || bytes[0] != 0xff || bytes[1] != TXFI_MARKER_SOI)
        return false;
    bool escaped = false;
    for (uint32_t i = 0; i < 2 * MOST_MARKERS; i++) {
        bytes = txfi_stream_take(stream, 1);
        if (!bytes)
            return false;
        uint8_t marker = *bytes;
        if (marker != 0xff && !(escaped && read_segment(&state, stream, marker)))
            return false;
        if (marker == TXFI_MARKER_SOS)
            return true;
        escaped = marker == 0xff;
    }
    return false;
}
