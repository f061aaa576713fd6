// Requests, for texflow.glsl. They go into a set of pages, so every layer of a transparent stack is heard.
#if !defined(TXF_NO_FEEDBACK) && (defined(GL_FRAGMENT_SHADER) || defined(GL_COMPUTE_SHADER))
#define TXFI_HAS_FEEDBACK

// txf_gpu_want.
struct txfi_want {
    uvec2 key;
    uint samples;
    uint padding;
};

layout(set = TXF_SET, binding = TXF_BINDING_FEEDBACK, std430) restrict buffer TXF_NAME_FEEDBACK {
    uint txfi_want_count;
    uint txfi_wants_complete;
    uvec2 txfi_header_padding;
    txfi_want txfi_wants[];
};

// A key's words are claimed one after the other. Whoever loses either moves on, so a place holds a whole key.
void txfi_report(uvec2 key, uint hash, bool counted)
{
#ifdef GL_FRAGMENT_SHADER
    if (gl_HelperInvocation)
        return;
#endif
    if ((TXFI_PHASE(hash) & txfi_phase_mask) != txfi_phase)
        return;
    uint place = hash >> txfi_want_shift;
    for (uint probe = 0U; probe < TXFI_WANT_PROBES; probe++) {
        uvec2 held = txfi_wants[place].key;
        if (held.x == TXFI_EMPTY)
            held.x = atomicCompSwap(txfi_wants[place].key.x, TXFI_EMPTY, key.x);
        if (held.x == TXFI_EMPTY || held.x == key.x) {
            if (held.y == TXFI_EMPTY)
                held.y = atomicCompSwap(txfi_wants[place].key.y, TXFI_EMPTY, key.y);
            if (held.y == TXFI_EMPTY || held.y == key.y) {
                if (counted)
                    atomicAdd(txfi_wants[place].samples, 1U);
                return;
            }
        }
        place = (place + 1U) & (TXFI_EMPTY >> txfi_want_shift);
    }
    txfi_wants_complete = 0U;
}

bool txfi_needs_base(txfi_site site)
{
    uint flags = site.head.z;
    if ((flags & TXFI_TEXTURE_BASE_FINAL) != 0U && txfi_report_base == 0U)
        return false;
    bool mean_will_do = (flags & TXFI_TEXTURE_MEAN_FINAL) != 0U && txfi_mean_weight(site) == 1.0 &&
                        (flags & (TXFI_TEXTURE_HAS_BASE | TXFI_TEXTURE_BASE_FINAL)) != TXFI_TEXTURE_HAS_BASE;
    return !mean_will_do && !txfi_is_bad(site.id, flags);
}

// Nearly every pixel only reads: atomics at every pixel would cost many times the sample.
void txfi_request(txfi_site site, vec2 dx, vec2 dy, bool may_count)
{
    uvec2 key = site.key;
    uint hash = site.hash;
    if (!site.paged) {
        if (!txfi_needs_base(site))
            return;
        // The size may be unknown, so this says how large the picture is on screen. NaN gives 0.
        float size_log2 = -0.5 * log2(min(dot(dx, dx), dot(dy, dy)));
        key = uvec2(site.id + (TXFI_LEVEL_BASE << TXFI_LEVEL_SHIFT), size_log2 > 0.0 ? uint(ceil(min(size_log2, TXFI_MAX_LOD))) : 0U);
        hash = TXFI_HASH(key.x, key.y);
    }
    // The low bits of the coordinates pick the pixels that measure screen area, in any stage.
    uvec2 bits = floatBitsToUint(site.uv);
    bool counted = may_count && (bits.x ^ bits.y * 0x2c1b3c6dU) * 0x297a2d39U + 0x80000000U < txfi_area_threshold;
    if (counted || txfi_wants[hash >> txfi_want_shift].key != key)
        txfi_report(key, hash, counted);
}

#else

void txfi_request(txfi_site site, vec2 dx, vec2 dy, bool may_count)
{
}

#endif
