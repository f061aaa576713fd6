// One trilinear sample, for texflow.glsl. Colours here are as stored: perhaps premultiplied.

// Whether the shader premultiplies what the texture does not.
#define TXFI_WEIGHS(flags) ((TXF_WEIGH_ALPHA) && ((flags) & (TXFI_TEXTURE_PREMULTIPLIED | TXFI_TEXTURE_OPAQUE)) == 0U)

// With one format compiled, the test folds away.
#define TXFI_IS_STORED(format) ((TXF_FORMATS >> format & 1) != 0 && (TXF_FORMATS == 1 << format || stored == uint(format)))
#define TXFI_FETCH(format, pool)                                                                                       \
    if (TXFI_IS_STORED(format)) {                                                                                      \
        if (TXF_EXACT || TXFI_WEIGHS(flags))                                                                           \
            return txfi_fetch_exactly(TXF_NAME_POOLS[format], position, layer, TXFI_WEIGHS(flags));                    \
        return textureLod(TXF_NAME_POOLS[format], vec3(position * txfi_texel_size[pool].xy, layer), 0.0);              \
    }

// A sampler's rounding can give a trace of weight to the next page in the pool, and in HDR a trace can be very bright.
vec4 txfi_fetch_exactly(sampler2DArray pool, vec2 position, float layer, bool weighs)
{
    vec2 corner = position - 0.5;
    ivec3 last = textureSize(pool, 0) - 1;
    vec4 sum = TXFI_AS(vec4, 0.0);
    for (int i = 0; i < 4; i++) {
        bvec2 far = bvec2(i & 1, i & 2);
        vec2 weights = TXFI_SELECT(1.0 - fract(corner), fract(corner), far);
        ivec3 at = ivec3(TXFI_SELECT(floor(corner), ceil(corner), far), layer + 0.5);
        vec4 texel = texelFetch(pool, clamp(at, TXFI_AS(ivec3, 0), last), 0);
        sum += weights.x * weights.y * (weighs ? vec4(texel.rgb * texel.a, texel.a) : texel);
    }
    return sum;
}

#define TXFI_FETCH_HDR(format)                                                                                         \
    if (TXFI_IS_STORED(format))                                                                                        \
        return txfi_fetch_exactly(TXF_NAME_POOLS[format], position, layer, false);

// Bilinear, at a position in the pool's texels.
vec4 txfi_fetch(uint flags, vec2 position, float layer)
{
    uint stored = flags >> TXFI_TEXTURE_FORMAT_SHIFT;
    TXFI_FETCH(TXF_FORMAT_BC7_SRGB, 0)
    TXFI_FETCH(TXF_FORMAT_BC7, 0)
    TXFI_FETCH(TXF_FORMAT_BC4, 1)
    TXFI_FETCH(TXF_FORMAT_BC5, 2)
    TXFI_FETCH(TXF_FORMAT_RGBA8_SRGB, 3)
    TXFI_FETCH(TXF_FORMAT_RGBA8, 3)
    TXFI_FETCH(TXF_FORMAT_BC1_SRGB, 4)
    TXFI_FETCH(TXF_FORMAT_BC1, 4)
    TXFI_FETCH(TXF_FORMAT_BC2_SRGB, 5)
    TXFI_FETCH(TXF_FORMAT_BC2, 5)
    TXFI_FETCH(TXF_FORMAT_BC3_SRGB, 6)
    TXFI_FETCH(TXF_FORMAT_BC3, 6)
    TXFI_FETCH(TXF_FORMAT_BC4_SIGNED, 1)
    TXFI_FETCH(TXF_FORMAT_BC5_SIGNED, 2)
    TXFI_FETCH_HDR(TXF_FORMAT_BC6H)
    TXFI_FETCH_HDR(TXF_FORMAT_BC6H_SIGNED)
    return TXFI_MAGENTA;
}

vec4 txfi_straighten(vec4 colour, uint flags)
{
    if ((flags & (TXFI_TEXTURE_PREMULTIPLIED | TXFI_TEXTURE_OPAQUE)) != 0U) {
        colour.a = (flags & TXFI_TEXTURE_OPAQUE) != 0U ? 1.0 : colour.a;
        colour.rgb = clamp(colour.rgb / (colour.a + 1e-9), 0.0, 1.0);
    }
    if (TXFI_WEIGHS(flags))
        colour.rgb /= colour.a + 1e-9;
    return colour;
}

// Folds away if none of these formats is compiled.
#define TXFI_IS_AMONG(formats) ((TXF_FORMATS & (formats)) != 0 && ((formats) >> (flags >> TXFI_TEXTURE_FORMAT_SHIFT) & 1) != 0)

vec4 txfi_mean(uint flags, uint stored_mean)
{
    uint bits = stored_mean ^ TXFI_MEAN_GREY;
    vec4 mean = unpackUnorm4x8(bits);
    if (TXFI_IS_AMONG(1 << TXF_FORMAT_BC7_SRGB | 1 << TXF_FORMAT_RGBA8_SRGB | 1 << TXF_FORMAT_BC1_SRGB |
                      1 << TXF_FORMAT_BC2_SRGB | 1 << TXF_FORMAT_BC3_SRGB))
        mean.rgb = TXFI_SELECT(pow((mean.rgb + 0.055) / 1.055, TXFI_AS(vec3, 2.4)), mean.rgb / 12.92,
                               lessThan(mean.rgb, TXFI_AS(vec3, 0.04045)));
    if (TXFI_IS_AMONG(1 << TXF_FORMAT_BC4_SIGNED | 1 << TXF_FORMAT_BC5_SIGNED))
        mean.rgb = unpackSnorm4x8(stored_mean).rgb;
    if (TXFI_IS_AMONG(1 << TXF_FORMAT_BC6H | 1 << TXF_FORMAT_BC6H_SIGNED)) {
        uint scale = ~bits >> 24U;
        vec3 size = mean.rgb * exp2(float(scale + 15U & 31U) - 15.0);
        mean = vec4(TXFI_SELECT(size, -size, bvec3(scale & 32U, scale & 64U, scale & 128U)), 1.0);
    }
    return TXFI_WEIGHS(flags) ? vec4(mean.rgb * mean.a, mean.a) : mean;
}

// How far a fade that began then has come.
float txfi_fade(uint start_ms)
{
    return min(float(txfi_time_ms - start_ms) * txfi_fade_per_ms, 1.0);
}

// How far a sample has gone over to the mean. It is all the way there when a pixel covers the whole picture.
float txfi_mean_weight(txfi_site site)
{
    return clamp(site.lod + 1.0 - log2(max(site.head.size.x, site.head.size.y)), 0.0, 1.0);
}

struct txfi_page {
    vec2 origin; // Where texel (0, 0) of its level would lie in the pool.
    vec2 size;   // Of its level.
    float layer;
    float inset;  // Half a texel if it has no border.
    float spread; // Below the base page, four taps this many texels out stand in for coarser levels.
    float weight;
};

// Adds the page, times its weight. A page with no border clamps by inset, and wraps by fetching from its far side.
// One loop serves four corners of four taps, since this code's registers would slow the usual case too.
void txfi_add_page(inout vec4 sum, txfi_site site, txfi_page page)
{
    bvec2 wraps = txfi_wraps(site.head.flags);
    uint fetches = page.spread > 0.0 ? 16U : 4U;
    for (uint i = 0U; i < fetches;) {
        vec2 spread = TXFI_AS(vec2, page.spread);
        vec2 position = site.uv * page.size + TXFI_SELECT(-spread, spread, bvec2(i & 4U, i & 8U));
        if (page.spread > 0.0)
            position = TXFI_SELECT(position, mod(position, page.size), wraps);
        vec2 inside = clamp(position, TXFI_AS(vec2, page.inset), page.size - page.inset);
        vec2 beyond = TXFI_SELECT(TXFI_AS(vec2, 0.0), position - inside, wraps);
        bvec2 far = bvec2(i & 1U, i & 2U);
        vec2 weights = TXFI_SELECT(1.0 - abs(beyond), abs(beyond), far);
        position = TXFI_SELECT(inside, page.size - inside, far);
        if (TXF_EXACT) // Adding the origin then rounds nothing, wherever the page lies.
            position = floor(position * 256.0 + 0.5) / 256.0;
        sum += page.weight * weights.x * weights.y * txfi_fetch(site.head.flags, page.origin + position, page.layer);
        uint needless = (beyond.x == 0.0 ? 1U : 0U) | (beyond.y == 0.0 ? 2U : 0U);
        i = (i | needless) + 1U & ~needless;
    }
}

txfi_page txfi_base_page(txfi_site site)
{
    txfi_texture_tail tail = txfi_tail(site.id);
    txfi_page page;
    page.origin = vec2((uvec2(tail.base_place, tail.base_place >> TXFI_PLACE_BITS) & ((1U << TXFI_PLACE_BITS) - 1U)) * 4U);
    page.size = vec2(max(uvec2(site.head.size) >> tail.base_level, 1U));
    page.layer = float(tail.base_place >> (2U * TXFI_PLACE_BITS));
    page.inset = 0.5;
    page.spread = 0.5 * clamp(site.lod - 2.0 * TXFI_LOD_SLACK - float(tail.base_level), 0.0, 2.0);
    page.weight = (site.head.flags & TXFI_TEXTURE_HAS_BASE) != 0U ? 1.0 - txfi_mean_weight(site) : 0.0;
    if ((site.head.flags & TXFI_TEXTURE_BASE_FADING) != 0U)
        page.weight *= txfi_fade(tail.fade_ms);
    return page;
}

// It has no weight if it is not resident.
txfi_page txfi_finer_page(txfi_site site, uint level)
{
    txfi_page page = {vec2(0.0, 0.0), vec2(0.0, 0.0), 0.0, 0.0, 0.0, 0.0};
    uint place = txfi_find(txfi_key_within(site.id, site.head.size, level, site.uv));
    if (place == TXFI_EMPTY)
        return page;
    uvec2 state = txfi_pages[place].head.zw;
    page.origin = txfi_pages[place].origins.xy;
    page.size = txfi_pages[place].sizes.xy;
    page.layer = float(state.x & TXFI_PAGE_LAYER);
    page.inset = (state.x & TXFI_PAGE_BORDERLESS) != 0U ? 0.5 : 0.0;
    page.weight = 1.0 - clamp(site.lod - float(level), 0.0, 1.0);
    if ((state.x & TXFI_PAGE_FADING_IN) != 0U)
        page.weight *= txfi_fade(state.y);
    if ((state.x & TXFI_PAGE_FADING_OUT) != 0U)
        page.weight *= 1.0 - txfi_fade(state.y);
    return page;
}

// The page of a level, with the weight that it takes of what finer ones have left `uncovered`.
txfi_page txfi_cover(txfi_site site, uint level, uint base_level, inout float uncovered)
{
    txfi_page page;
    if (level < base_level)
        page = txfi_finer_page(site, level);
    else
        page = txfi_base_page(site);
    float covered = uncovered * page.weight;
    uncovered -= covered;
    page.weight = page.spread > 0.0 ? 0.25 * covered : covered;
    return page;
}

// Lays each page over the coarser ones, and those over the mean. Misses, fades and trilinear weights are all
// just a page that does not cover fully, so any number of levels can arrive or leave at once without a jump.
vec4 txfi_sample_any(txfi_site site)
{
    if (txfi_is_bad(site.id, site.head.flags))
        return TXFI_MAGENTA;
    uint base_level = site.head.flags & TXFI_TEXTURE_PAGED_LEVELS;
    vec4 sum = TXFI_AS(vec4, 0.0);
    float uncovered = 1.0;
    for (uint level = min(site.level, base_level); level <= base_level && uncovered > 0.0; level++) {
        txfi_page page = txfi_cover(site, level, base_level, uncovered);
        if (page.weight > 0.0)
            txfi_add_page(sum, site, page);
    }
    if (uncovered > 0.0)
        sum += uncovered * txfi_mean(site.head.flags, txfi_tail(site.id).mean);
    return sum;
}

// The usual case takes one look-up: the page is at its first place in the table, and nothing is fading. In any other
// case this is not 0. The tests share a word, since && would become branches.
uint txfi_entry_is_unusual(txfi_entry entry, txfi_site site)
{
    return entry.head.x ^ site.key.x | entry.head.y ^ site.key.y |
           entry.head.z & (TXFI_PAGE_FADING_IN | TXFI_PAGE_FADING_OUT | TXFI_PAGE_PARENT_FADING);
}

// Its own and its parent's. Small whole numbers are exact in the top half of a float, and the rest rounds away.
vec2 txfi_entry_layers(txfi_entry entry)
{
    return uintBitsToFloat(uvec2(entry.head.w, entry.head.w << 16U));
}

// If `unusual` is not 0, the colour means nothing.
vec4 txfi_sample_usual(txfi_site site, out uint unusual)
{
    txfi_entry entry = txfi_pages[site.hash >> txfi_entry_shift];
    uint flags = entry.head.z;
    unusual = txfi_entry_is_unusual(entry, site);
    vec4 positions = site.uv.xyxy * entry.sizes;
    if ((flags & TXFI_PAGE_PARENT_BORDERLESS) != 0U) {
        vec4 insets = vec2((flags & TXFI_PAGE_BORDERLESS) != 0U ? 0.5 : 0.0, 0.5).xxyy;
        vec4 inside = clamp(positions, insets, entry.sizes - insets);
        vec2 beyond = TXFI_SELECT(TXFI_AS(vec2, 0.0), abs(positions.zw - inside.zw), txfi_wraps(site.head.flags));
        unusual |= floatBitsToUint(beyond.x + beyond.y);
        positions = inside;
    }
    positions += entry.origins;
    vec4 fine = txfi_fetch(site.head.flags, positions.xy, txfi_entry_layers(entry).x);
    vec4 coarse = txfi_fetch(site.head.flags, positions.zw, txfi_entry_layers(entry).y);
    return mix(fine, coarse, site.lod - float(site.level));
}
