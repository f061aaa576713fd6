// The names of a folder's files, one to a line: each is used or skipped once, and every role that is given is sound.
#include "base/log.h"
#include "fuzz/fuzz.h"
#include "material/maps/choose.h"

#include <string.h>

enum { MOST_FILES = 40 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = calloc(size + 1, 1);
    fuzz_require(text != NULL);
    memcpy(text, bytes, size);
    txfi_file_name names[MOST_FILES];
    uint32_t count = 0;
    for (char *rest = text; rest && count < MOST_FILES;)
        names[count++].path = strsep(&rest, "\n");
    fuzz_require(txfi_names_read(names, count, &(txf_allocator){0}));

    txf_map_skipped skipped[MOST_FILES];
    txf_log log = txfi_log_silent();
    txfi_choice choice = {.log = &log, .skipped = skipped};
    txfi_choice_make(&choice, names, count);
    fuzz_require(choice.result != TXF_OK || choice.map_count + choice.skipped_count == count);
    for (uint32_t i = 0; i < choice.map_count; i++) {
        char asset[TXFI_ASSET_NAME_SIZE], roles[TXF_MAP_ROLES_TEXT_SIZE];
        txf_map_role again[4];
        txfi_name_asset(choice.names[i], asset);
        fuzz_require(!strchr(asset, '/') && asset[0] != '.' && txfi_roles_are_valid(choice.maps[i].roles));
        fuzz_require(txf_map_roles_parse(txf_map_roles_text(choice.maps[i].roles, roles), again));
        fuzz_require(memcmp(again, choice.maps[i].roles, sizeof again) == 0);
    }
    free(text);
    return 0;
}
