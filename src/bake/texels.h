// What each role means for a row of texels: as light, as stored bytes, and as evidence for the role.
#ifndef TXFI_TEXELS_H
#define TXFI_TEXELS_H

#include "bake/treatment.h"
#include "images/colour.h"

static inline bool txfi_role_is_srgb(uint32_t role)
{
    return role == TXF_BAKE_COLOUR || role == TXF_BAKE_PACKED;
}

// Makes light of a row of the source. Returns true if the row can be stored as it is.
bool txfi_row_to_light(uint32_t role, const txfi_colour *colour, const uint8_t *rgba, uint32_t width, txfi_light *out);
// Changes `light`.
void txfi_row_to_bytes(uint32_t role, txfi_light *light, uint32_t width, uint8_t *out);

// Counts of texels. Zeroed, it has seen none.
typedef struct txfi_evidence {
    uint64_t texels, flat, inward, unit;
    int64_t lean[2];
} txfi_evidence;

// False if the row is enough to tell that the picture is not as expected.
bool txfi_evidence_add(txfi_evidence *evidence, uint32_t expected, const uint8_t *rgba, uint32_t width);
// After the last row.
bool txfi_evidence_agrees(const txfi_evidence *evidence, uint32_t expected);

#endif
