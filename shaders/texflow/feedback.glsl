// Requests, for texflow.glsl. They go into a set of pages, so every layer of a transparent stack is heard.
#if !defined(TXF_NO_FEEDBACK) && (defined(GL_FRAGMENT_SHADER) || defined(GL_COMPUTE_SHADER))
#define TXFI_HAS_FEEDBACK

layout(set = TXF_SET, binding = TXF_BINDING_FEEDBACK, std430) restrict buffer TXF_NAME_FEEDBACK {
    uint txfi_want_count;
    uint txfi_wants_complete;
    uvec2 txfi_header_padding;
    uvec4 txfi_wants[]; // txf_gpu_want: key, samples, unseen.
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
        uvec2 held = txfi_wants[place].xy;
        if (held.x == TXFI_EMPTY)
            held.x = atomicCompSwap(txfi_wants[place].x, TXFI_EMPTY, key.x);
        if (held.x == TXFI_EMPTY || held.x == key.x) {
            if (held.y == TXFI_EMPTY)
                held.y = atomicCompSwap(txfi_wants[place].y, TXFI_EMPTY, key.y);
            if (held.y == TXFI_EMPTY || held.y == key.y) {
                txfi_wants[place].w = 0U;
                if (counted)
                    atomicAdd(txfi_wants[place].z, 1U);
                return;
            }
        }
        place = (place + 1U) & (TXFI_EMPTY >> txfi_want_shift);
    }
    txfi_wants_complete = 0U;
}

bool txfi_needs_base(txfi_site site)
{
    uint flags = site.head.flags;
    if ((flags & TXFI_TEXTURE_BASE_FINAL) != 0U && txfi_report_base == 0U)
        return false;
    bool mean_will_do = (flags & TXFI_TEXTURE_MEAN_FINAL) != 0U && txfi_mean_weight(site) == 1.0 &&
                        (flags & (TXFI_TEXTURE_HAS_BASE | TXFI_TEXTURE_BASE_FINAL)) != TXFI_TEXTURE_HAS_BASE;
    return !mean_will_do && !txfi_is_bad(site.id, flags);
}

// 0 if this frame has reported the key.
uint txfi_is_unreported(uvec2 key, uint hash)
{
    uvec4 want = txfi_wants[hash >> txfi_want_shift];
    return want.x ^ key.x | want.y ^ key.y | want.w;
}

// The low bits of the coordinates pick the pixels that measure screen area, in any stage.
bool txfi_is_counted(txfi_site site)
{
    uvec2 bits = floatBitsToUint(site.uv);
    return bits.x * 0x2c1b3c6dU + bits.y * 0x297a2d39U > TXFI_EMPTY - TXFI_EMPTY / TXFI_PIXELS_PER_SAMPLE;
}

// For the few pixels that find their page unreported, or are counted. Atomics at every pixel would cost many times
// the sample. `footprint` is the lesser change of the coordinates from one pixel to the next, squared.
void txfi_request(txfi_site site, float footprint, bool unreported, bool counted)
{
    uvec2 key = site.key;
    if (!txfi_is_paged(site)) {
        if (!txfi_needs_base(site))
            return;
        // The size may be unknown, so this says how large the picture is on screen. NaN gives 0.
        float size_log2 = -0.5 * log2(footprint);
        key = txfi_key(site.id, TXFI_LEVEL_BASE, uvec2(size_log2 > 0.0 ? ceil(min(size_log2, TXFI_MAX_LOD)) : 0.0, 0.0));
        unreported = txfi_is_unreported(key, TXFI_HASH(key.x, key.y)) != 0U;
    }
    if (unreported || counted)
        txfi_report(key, TXFI_HASH(key.x, key.y), counted);
}

#endif
