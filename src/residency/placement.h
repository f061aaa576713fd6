// Makes pages resident, moves them and evicts them, keeping slots, the page table and the counts in step.
#ifndef TXFI_PLACEMENT_H
#define TXFI_PLACEMENT_H

#include "residency/state.h"

// What a slot's owner is for this plane's record.
static inline uint32_t txfi_slot_owner(const txfi_page *page, uint32_t record)
{
    return page->tier == 0 ? page->id : record;
}

// Gives one plane the content of a finished request: in its reserved slot, over its old content, or by sharing
// a slot that already holds the same. The request gives up its slot, and its staging if that is to be copied.
void txfi_plane_place(txf_streamer *streamer, uint32_t record, txfi_request *request);
// After all its planes are placed.
void txfi_page_publish(txf_streamer *streamer, uint32_t record);
// Has the records that show this page written again: those of its planes, and of its children.
void txfi_page_rewrite(txf_streamer *streamer, uint32_t record);
// Exchanges a plane's slot, or the one that its load has reserved, for another. False if there is none now.
bool txfi_plane_move(txf_streamer *streamer, uint32_t record, uint32_t from);

// Evicts a page and all under it, abandons their loads, and settles them. The page's own failure is forgotten
// only if nothing wants it.
void txfi_page_evict(txf_streamer *streamer, uint32_t record);
// The same for all under it. The page itself stays as it is.
void txfi_page_evict_children(txf_streamer *streamer, uint32_t record);
// Evicts all of a texture's pages, and leaves it no record.
void txfi_texture_clear_pages(txf_streamer *streamer, uint32_t id);

#endif
