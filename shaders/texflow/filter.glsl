// One trilinear sample, for texflow.glsl. Colours here are as stored: perhaps premultiplied.

// With one format compiled, the test folds away.
#define TXFI_FETCH(format, pool)                                                                                       \
    if ((TXF_FORMATS >> format & 1) != 0 && (TXF_FORMATS == 1 << format || stored == uint(format)))                    \
        return textureLod(TXF_NAME_POOLS[format], vec3(position * txfi_texel_size[pool].xy, layer), 0.0);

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
    return TXFI_MAGENTA;
}

vec4 txfi_straighten(vec4 colour, uint flags)
{
    if ((flags & TXFI_TEXTURE_PREMULTIPLIED) != 0U)
        colour.rgb = min(colour.rgb / max(colour.a, 1e-6), 1.0);
    return colour;
}

vec4 txfi_mean(uint flags, uvec4 tail)
{
    vec4 mean = unpackUnorm4x8(tail.x ^ TXFI_MEAN_GREY);
    uint stored = flags >> TXFI_TEXTURE_FORMAT_SHIFT;
    if (stored == uint(TXF_FORMAT_BC7_SRGB) || stored == uint(TXF_FORMAT_RGBA8_SRGB))
        mean.rgb = mix(pow((mean.rgb + 0.055) / 1.055, vec3(2.4)), mean.rgb / 12.92, lessThan(mean.rgb, vec3(0.04045)));
    return mean;
}

// How far a fade that began then has come.
float txfi_fade(uint start_ms)
{
    return min(float(txfi_time_ms - start_ms) * txfi_fade_per_ms, 1.0);
}

// How far a sample has gone over to the mean. It is all the way there when a pixel covers the whole picture.
float txfi_mean_weight(txfi_site site)
{
    return clamp(site.lod + 1.0 - log2(float(max(site.head.x, site.head.y))), 0.0, 1.0);
}

struct txfi_page {
    vec2 origin; // Where texel (0, 0) of its level would lie in the pool.
    float layer;
    bool borderless;
    float spread; // Below the base page, four taps this many texels out stand in for coarser levels.
    float weight;
};

// A page with no border clamps by inset, and wraps by fetching from its far side.
vec4 txfi_filter_page(txfi_site site, uint level, txfi_page page)
{
    vec2 size = txfi_level_size(site.head.xy, level);
    bvec2 wraps = txfi_wraps(site.head.z);
    uint taps = page.spread > 0.0 ? 4U : 1U;
    vec4 sum = vec4(0.0);
    for (uint tap = 0U; tap < taps; tap++) {
        vec2 position = site.uv * size;
        if (taps > 1U) {
            position += page.spread * (2.0 * vec2(tap & 1U, tap >> 1U) - 1.0);
            position = mix(position, mod(position, size), wraps);
        }
        vec2 inside = page.borderless ? clamp(position, vec2(0.5), size - 0.5) : position;
        vec2 far = mix(vec2(0.5), size - 0.5, lessThan(position, inside));
        vec2 far_weight = mix(vec2(0.0), abs(position - inside), wraps);
        uint corners = far_weight.x + far_weight.y > 0.0 ? 4U : 1U;
        for (uint corner = 0U; corner < corners; corner++) {
            bvec2 is_far = bvec2(corner & 1U, corner >> 1U);
            vec2 weight = mix(1.0 - far_weight, far_weight, is_far);
            sum += weight.x * weight.y * txfi_fetch(site.head.z, page.origin + mix(inside, far, is_far), page.layer);
        }
    }
    return sum / float(taps);
}

txfi_page txfi_base_page(txfi_site site, uvec4 tail)
{
    uvec2 blocks = uvec2(tail.y, tail.y >> TXFI_PLACE_BITS) & ((1U << TXFI_PLACE_BITS) - 1U);
    float weight = 1.0 - txfi_mean_weight(site);
    if ((site.head.z & TXFI_TEXTURE_BASE_FADING) != 0U)
        weight *= txfi_fade(tail.z);
    return txfi_page(vec2(blocks * 4U), float(tail.y >> (2U * TXFI_PLACE_BITS)), true,
                     0.5 * clamp(site.lod - float(tail.w), 0.0, 2.0), weight);
}

// It has no weight if it is not resident.
txfi_page txfi_finer_page(txfi_site site, uint level)
{
    uint place = txfi_find(txfi_key_within(site.id, site.head.xy, level, site.texel));
    if (place == TXFI_EMPTY)
        return txfi_page(vec2(0.0), 0.0, false, 0.0, 0.0);
    uvec4 entry = txfi_pages[place].head;
    float weight = 1.0 - clamp(site.lod - float(level), 0.0, 1.0);
    if ((entry.z & TXFI_PAGE_FADING_IN) != 0U)
        weight *= txfi_fade(entry.w);
    if ((entry.z & TXFI_PAGE_FADING_OUT) != 0U)
        weight *= 1.0 - txfi_fade(entry.w);
    return txfi_page(uintBitsToFloat(txfi_pages[place].tail.xy), float(entry.z & TXFI_PAGE_LAYER),
                     (entry.z & TXFI_PAGE_BORDERLESS) != 0U, 0.0, weight);
}

// Lays each page over the coarser ones, and those over the mean. Misses, fades and trilinear weights are all
// just a page that does not cover fully, so any number of levels can arrive or leave at once without a jump.
vec4 txfi_sample_any(txfi_site site)
{
    if (txfi_is_bad(site.id, site.head.z))
        return TXFI_MAGENTA;
    uvec4 tail = txfi_tail(site.id);
    vec4 sum = vec4(0.0);
    float uncovered = 1.0;
    if ((site.head.z & TXFI_TEXTURE_HAS_BASE) != 0U) {
        for (uint level = min(site.level, tail.w); level <= tail.w && uncovered > 0.0; level++) {
            txfi_page page;
            if (level < tail.w)
                page = txfi_finer_page(site, level);
            else
                page = txfi_base_page(site, tail);
            if (page.weight > 0.0)
                sum += uncovered * page.weight * txfi_filter_page(site, level, page);
            uncovered *= 1.0 - page.weight;
        }
    }
    if (uncovered > 0.0)
        sum += uncovered * txfi_mean(site.head.z, tail);
    return sum;
}

// The usual case takes one look-up: the page is at its first place in the table, and nothing is fading.
vec4 txfi_sample(txfi_site site)
{
    if (site.paged) {
        txfi_record entry = txfi_pages[site.hash >> txfi_entry_shift];
        uint flags = entry.head.z;
        bool usual = entry.head.xy == site.key &&
                     (flags & (TXFI_PAGE_FADING_IN | TXFI_PAGE_FADING_OUT | TXFI_PAGE_PARENT_FADING)) == 0U;
        vec2 fine_size = txfi_level_size(site.head.xy, site.level);
        vec2 coarse_size = txfi_level_size(site.head.xy, site.level + 1U);
        vec2 fine = site.uv * fine_size;
        vec2 coarse = site.uv * coarse_size;
        if ((flags & TXFI_PAGE_PARENT_BORDERLESS) != 0U) {
            vec2 inside = clamp(coarse, vec2(0.5), coarse_size - 0.5);
            usual = usual && mix(inside, coarse, txfi_wraps(site.head.z)) == inside;
            coarse = inside;
            if ((flags & TXFI_PAGE_BORDERLESS) != 0U)
                fine = clamp(fine, vec2(0.5), fine_size - 0.5);
        }
        if (usual) {
            vec4 origins = uintBitsToFloat(entry.tail);
            vec4 colour = txfi_fetch(site.head.z, origins.xy + fine, float(flags & TXFI_PAGE_LAYER));
            vec4 coarser = txfi_fetch(site.head.z, origins.zw + coarse, float(flags >> TXFI_PAGE_PARENT_LAYER_SHIFT));
            return mix(colour, coarser, clamp(site.lod - float(site.level), 0.0, 1.0));
        }
    }
    return txfi_sample_any(site);
}
