// Tending a cache with no catalog.
#include "bake/journal.h"
#include "catalog/blocks.h"

txf_result txf_cache_trim(const char *folder, uint64_t limit_bytes, const txf_log *log, txf_cache_info *info)
{
    const txfi_blocks_desc desc = {
        .folder = folder, .existing = true, .may_sleep = true, .log = log ? *log : (txf_log){0}};
    txfi_blocks *blocks = txfi_blocks_create(&desc);
    if (!blocks)
        return TXF_ERROR_MEMORY;
    txfi_blocks_describe(blocks, info);
    txf_result result = info->bytes > limit_bytes ? TXF_ERROR_AGAIN : TXF_OK;
    while (result == TXF_ERROR_AGAIN)
        result = txfi_blocks_trim(blocks, limit_bytes);
    txfi_blocks_describe(blocks, info);
    info->bytes += txfi_journal_trim(info->folder, info->bytes < limit_bytes ? limit_bytes - info->bytes : 0);
    txfi_blocks_destroy(blocks);
    return result;
}
