// JPEG files in memory, for tests and benchmarks: written by libjpeg-turbo, and decoded by it or by the reduced
// decoder. Running out of memory ends the program, as does an error in libjpeg-turbo.
#ifndef JPEG_FILES_H
#define JPEG_FILES_H

#include "images/jpeg/reduced.h"

typedef struct jpeg_file {
    uint8_t *bytes; // From malloc.
    size_t size;
} jpeg_file;

// RGBA8. A zeroed one is empty, and one that is filled again keeps its memory if it can.
typedef struct jpeg_picture {
    uint8_t *pixels; // From malloc.
    uint32_t width, height;
    size_t capacity;
} jpeg_picture;

typedef struct jpeg_coding {
    int quality;                    // 0 selects 90.
    int across, down;               // Luma's sampling factors. 0 selects 1.
    int chroma_across, chroma_down; // Likewise.
    unsigned restart_interval;      // In MCUs.
    bool grey, rgb, cmyk;
    bool optimise, progressive, arithmetic;
    bool one_table;      // All components use luma's Huffman tables.
    bool three_tables;   // Cr has its own. Needs `optimise`.
    bool separate_scans; // One for each component.
} jpeg_coding;

void jpeg_picture_resize(jpeg_picture *picture, uint32_t width, uint32_t height);
// Something like a photograph: waves of colour at several scales, some sharp edges, and noise of up to `grain` levels.
jpeg_picture jpeg_picture_paint(uint32_t width, uint32_t height, uint32_t grain, uint64_t seed);
void jpeg_picture_add_grain(jpeg_picture *picture, uint32_t grain, uint64_t seed);
bool jpeg_picture_begins_with(const jpeg_picture *picture, const jpeg_picture *top);

jpeg_file jpeg_file_write(const jpeg_picture *picture, jpeg_coding coding);

// `file` must outlive the input.
txfi_reduced_input jpeg_file_input(jpeg_file *file);

// With libjpeg-turbo. `first_scan` stops a progressive file after its first scan.
void jpeg_decode_reference(jpeg_file file, uint32_t shift, bool first_scan, jpeg_picture *out);
// With the reduced decoder. `out` holds the rows that were given, whatever the result.
txf_result jpeg_decode_reduced(txfi_reduced *decoder, txfi_reduced_input input, uint32_t shift, jpeg_picture *out);

#endif
