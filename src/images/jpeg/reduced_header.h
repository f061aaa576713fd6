// What a JPEG file says before its first scan (ITU-T T.81, annex B).
#ifndef TXFI_REDUCED_HEADER_H
#define TXFI_REDUCED_HEADER_H

#include "images/jpeg/reduced_huffman.h"
#include "images/jpeg/reduced_stream.h"

enum {
    TXFI_MARKER_SOF0 = 0xc0,
    TXFI_MARKER_SOF1 = 0xc1,
    TXFI_MARKER_SOF2 = 0xc2,
    TXFI_MARKER_DHT = 0xc4,
    TXFI_MARKER_RST0 = 0xd0,
    TXFI_MARKER_SOI = 0xd8,
    TXFI_MARKER_EOI = 0xd9,
    TXFI_MARKER_SOS = 0xda,
    TXFI_MARKER_DQT = 0xdb,
    TXFI_MARKER_DRI = 0xdd,
    TXFI_MARKER_APP0 = 0xe0,
    TXFI_MARKER_APP14 = 0xee,
    TXFI_MARKER_APP15 = 0xef,
    TXFI_MARKER_COM = 0xfe,
};

enum { TXFI_MAX_COMPONENTS = 3, TXFI_MAX_MCU_BLOCKS = 10, TXFI_TABLE_SLOTS = 4 };

typedef struct txfi_frame_component {
    uint8_t id;
    uint8_t across, down;      // Blocks in an MCU.
    uint8_t quantiser, dc, ac; // Slots.
} txfi_frame_component;

// Luma is sampled 1, 2 or 4 times as finely as chroma across, and 1 or 2 times down. Cb and Cr are sampled alike.
typedef struct txfi_frame {
    txfi_reduced_info info;
    uint32_t component_count, mcu_blocks;
    txfi_frame_component components[TXFI_MAX_COMPONENTS];
    uint32_t restart_interval; // In MCUs. 0: none.
    uint32_t dc_shift;         // The low bits of DC terms that a progressive file leaves to later scans.
    uint16_t quantisers[TXFI_TABLE_SLOTS][64]; // In zigzag order.
    txfi_huffman_spec dc[TXFI_TABLE_SLOTS], ac[TXFI_TABLE_SLOTS];
} txfi_frame;

// Leaves `stream` at the first byte of the scan. False for a file that the decoder declines, or cannot read.
bool txfi_frame_read(txfi_frame *frame, txfi_stream *stream);

#endif
