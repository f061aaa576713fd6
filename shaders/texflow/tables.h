// The bits of the GPU's tables. Both the library and texflow.glsl include this file, so it holds only macros.
#ifndef TXFI_TABLES_H
#define TXFI_TABLES_H

// A page's key is two words: id | level << TXFI_LEVEL_SHIFT, and x | y << TXFI_TILE_SHIFT.
#define TXFI_LEVEL_SHIFT 27U
#define TXFI_TILE_SHIFT 16U
// As a level: a want for the base page, whose second word is log2 of the picture's size on screen.
#define TXFI_LEVEL_BASE 31U
#define TXFI_EMPTY 0xffffffffU
// The factors spread a run of ids, and a rectangle of tiles, evenly over the top bits.
#define TXFI_HASH(key0, key1) ((key0)*0x9e3779b1U + (key1)*0xc13f91e1U)
// Which of the frames in a feedback cycle takes a want.
#define TXFI_PHASE(hash) (((hash) ^ (hash) >> 15U) * 0x85ebca6bU >> 20U)
// A want that finds no place in this many tries makes the feedback incomplete.
#define TXFI_WANT_PROBES 24U
// One pixel in this many is counted towards a want's screen area.
#define TXFI_PIXELS_PER_SAMPLE 256U

// A texture's record: width and height as floats, these flags, its finest level as a float; then its mean, its base
// page's place, the time at which that began to fade in, and its base level. All zeros is a blank of no size.
#define TXFI_TEXTURE_CELLS 2U
#define TXFI_TEXTURE_PAGED_LEVELS 31U // Levels below this are in the page table. 0 while there is no base page.
#define TXFI_TEXTURE_WRAP_U 0x20U
#define TXFI_TEXTURE_WRAP_V 0x40U
#define TXFI_TEXTURE_PREMULTIPLIED 0x80U
#define TXFI_TEXTURE_HAS_BASE 0x100U
#define TXFI_TEXTURE_BASE_FINAL 0x200U
#define TXFI_TEXTURE_BASE_FADING 0x400U
#define TXFI_TEXTURE_MEAN_FINAL 0x800U
#define TXFI_TEXTURE_FAILED 0x1000U
#define TXFI_TEXTURE_REMOVED 0x2000U
#define TXFI_TEXTURE_OPAQUE 0x4000U
#define TXFI_TEXTURE_FORMAT_SHIFT 28U
#define TXFI_MEAN_GREY 0xff808080U // The mean is stored exclusive-or this.
// A base page's place: x | y << 12 | layer << 24, in blocks.
#define TXFI_PLACE_BITS 12U

// A page's record: its key; these flags; while it fades the time at which that began, and otherwise its layer and its
// parent's, each as the top half of a float; then, as floats, where texel (0, 0) of its
// level would lie in the pool, and the same for its parent; then the sizes of the two levels.
#define TXFI_PAGE_CELLS 3U
#define TXFI_PAGE_LAYER 0xffU
#define TXFI_PAGE_FADING_IN 0x100U
#define TXFI_PAGE_FADING_OUT 0x200U
#define TXFI_PAGE_PARENT_FADING 0x400U
#define TXFI_PAGE_BORDERLESS 0x800U
#define TXFI_PAGE_PARENT_BORDERLESS 0x1000U

#endif
