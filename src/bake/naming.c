// Many words for maps are everyday words too, and "heavy_metal.jpg" is a photograph. So such a word counts only with
// more evidence: other maps of the same material, an exporter's own marks, or the pixels.
#include "bake/naming.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

typedef enum strength {
    LETTERS,  // Means something only in Unreal's "T_Name_X".
    EVERYDAY, // A photograph's name may end in it.
    JARGON,
} strength;

typedef struct vocabulary {
    txf_bake_role role;
    strength strength;
    char words[200]; // With a space on both sides of each.
} vocabulary;

static const vocabulary vocabularies[] = {
    {TXF_BAKE_COLOUR, JARGON, " albedo alb basecolor basecolour basemap diffuse emissive albedotransparency "},
    {TXF_BAKE_COLOUR, EVERYDAY, " color colour col diff emission specular "},
    {TXF_BAKE_COLOUR, LETTERS, " d bc c e "},
    {TXF_BAKE_NORMAL, JARGON, " normalgl normaldx normalmap nrm nrml "},
    {TXF_BAKE_NORMAL, EVERYDAY, " normal normals norm nor n "},
    {TXF_BAKE_SINGLE, JARGON,
     " roughness rgh metalness metallic glossiness smoothness displacement occlusion ambientocclusion heightmap "
     "bumpmap "},
    {TXF_BAKE_SINGLE, EVERYDAY,
     " rough metal gloss height ht depth disp bump ao opacity alpha mask cavity curvature spec "},
    {TXF_BAKE_SINGLE, LETTERS, " r m h "},
    {TXF_BAKE_DATA, JARGON,
     " occlusionroughnessmetallic metallicroughness roughnessmetallic metalrough metallicsmoothness metallicgloss "
     "maskmap "},
    {TXF_BAKE_DATA, EVERYDAY, " orm arm rma mra mrao "},
};

// What may follow the word.
static const char conventions[] = " gl dx opengl directx ogl ";
static const char fillers[] = " map tex texture png jpg ";
static const char tiling_words[] = " seamless tileable tiling ";
static const char cutout_words[] = " cutout alphatest ";

typedef struct token {
    const char *text;
    size_t length;
} token;

typedef struct reading {
    const vocabulary *word; // NULL if the name has none.
    txf_bake_role role;
    bool jargon;
    bool marked; // By Unreal's prefix.
    bool sized;  // "1k", "4K".
    bool tiling, clamped, cutout;
    uint64_t stem; // A hash of all that is before the word.
} reading;

typedef struct txfi_map_name {
    uint64_t stem;
    uint32_t lists; // A bit for each of `vocabularies`.
    bool technical; // It has jargon, or a size.
} map_name;

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_separator(char c)
{
    return strchr("_-. ()", c) != NULL;
}

static bool is_among(token word, const char *words)
{
    for (const char *at = words; word.length > 0 && at[1]; at = strchr(at + 1, ' '))
        if (strncasecmp(at + 1, word.text, word.length) == 0 && at[1 + word.length] == ' ')
            return true;
    return false;
}

// The last run between separators in `rest`, which loses it. Empty when there is none.
static token take_last(token *rest)
{
    size_t end = rest->length;
    while (end > 0 && is_separator(rest->text[end - 1]))
        end--;
    for (rest->length = end; rest->length > 0 && !is_separator(rest->text[rest->length - 1]);)
        rest->length--;
    return (token){rest->text + rest->length, end - rest->length};
}

// The longest known word that ends `part`, from its start or from a capital after a small letter: "rockBaseColor".
// `part` becomes what is before it.
static const vocabulary *take_word(token *part)
{
    size_t end = part->length;
    while (end > 0 && is_digit(part->text[end - 1]))
        end--;
    for (size_t start = 0; start < end; start++) {
        if (start > 0 && (!is_upper(part->text[start]) || is_upper(part->text[start - 1]) || end - start < 2))
            continue;
        for (size_t i = 0; i < TXFI_COUNT(vocabularies); i++) {
            if (is_among((token){part->text + start, end - start}, vocabularies[i].words)) {
                part->length = start;
                return &vocabularies[i];
            }
        }
    }
    return NULL;
}

// Notes a part that qualifies the word before it. False if it is no such part.
static bool note_qualifier(token part, reading *out, bool *convention)
{
    size_t digits = 0;
    while (digits < part.length && is_digit(part.text[digits]))
        digits++;
    bool sized = digits > 0 && is_among((token){part.text + digits, part.length - digits}, " k ");
    bool tiling = is_among(part, tiling_words), clamped = is_among(part, " clamp ");
    bool cutout = is_among(part, cutout_words), convened = is_among(part, conventions);
    out->sized |= sized;
    out->tiling |= tiling;
    out->clamped |= clamped;
    out->cutout |= cutout;
    *convention |= convened;
    return part.length > 0 &&
           (digits == part.length || sized || tiling || clamped || cutout || convened || is_among(part, fillers));
}

// Two maps in one file, as in "ground_alb_ht" and "rock_metallic_roughness".
static void read_word_before(token *rest, reading *out)
{
    token shorter = *rest, part = take_last(&shorter);
    if (is_among(part, out->role == TXF_BAKE_COLOUR ? " base " : " ambient mixed ")) {
        out->jargon = true;
    } else {
        const vocabulary *word = out->role == TXF_BAKE_SINGLE ? take_word(&part) : NULL;
        if (!word || word->strength != JARGON)
            return;
        out->jargon = true;
        out->role = word->role == TXF_BAKE_COLOUR ? TXF_BAKE_PACKED : TXF_BAKE_DATA;
        shorter.length += part.length;
    }
    *rest = shorter;
}

static reading read_name(const char *name)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name, *dot = strrchr(base, '.');
    token rest = {base, dot ? (size_t)(dot - base) : strlen(base)};
    reading out = {0};
    bool convention = false;
    token part = take_last(&rest);
    while (note_qualifier(part, &out, &convention))
        part = take_last(&rest);
    bool capitals = part.length > 0 && is_upper(part.text[0]);
    out.word = take_word(&part);
    out.marked = strncmp(base, "T_", 2) == 0 && capitals && rest.length > 2;
    if (out.word && out.word->strength == LETTERS && !out.marked)
        out.word = NULL;
    if (!out.word)
        return out;

    rest.length += part.length;
    out.role = out.word->role;
    out.jargon = out.word->strength == JARGON || (convention && out.role == TXF_BAKE_NORMAL);
    read_word_before(&rest, &out);
    while (rest.length > 0 && is_separator(rest.text[rest.length - 1]))
        rest.length--;
    out.stem = XXH3_64bits(name, (size_t)(base - name) + rest.length);
    // ambientCG puts the size before the word: "Rock020_1K-JPG_Color".
    while (note_qualifier(take_last(&rest), &out, &convention))
        continue;
    return out;
}

bool txfi_materials_add(txfi_materials *materials, const txf_allocator *allocator, const char *name)
{
    reading read = read_name(name);
    if (!read.word)
        return true;
    map_name *names =
        txfi_reserve(allocator, materials->names, &materials->capacity, materials->count + 1, sizeof *names);
    if (!names)
        return false;
    materials->names = names;
    // Each list of words is of one kind, so that "roughness" beside "height" makes a material, and two sizes of one
    // picture do not.
    names[materials->count++] = (map_name){read.stem, 1U << (read.word - vocabularies), read.jargon || read.sized};
    return true;
}

static int compare_stems(const void *a, const void *b)
{
    uint64_t first = ((const map_name *)a)->stem, second = ((const map_name *)b)->stem;
    return (first > second) - (first < second);
}

static bool has_role(uint32_t lists, txf_bake_role role)
{
    for (size_t i = 0; i < TXFI_COUNT(vocabularies); i++)
        if (lists >> i & 1 && vocabularies[i].role == role)
            return true;
    return false;
}

// Keeps one entry for each stem that is a material's.
void txfi_materials_settle(txfi_materials *materials)
{
    if (materials->count == 0)
        return;
    map_name *names = materials->names;
    qsort(names, materials->count, sizeof *names, compare_stems);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < materials->count;) {
        map_name all = names[i];
        for (i++; i < materials->count && names[i].stem == all.stem; i++) {
            all.lists |= names[i].lists;
            all.technical |= names[i].technical;
        }
        bool several = (all.lists & (all.lists - 1)) != 0;
        bool everyday_three = has_role(all.lists, TXF_BAKE_COLOUR) && has_role(all.lists, TXF_BAKE_NORMAL) &&
                              __builtin_popcount(all.lists) > 2;
        if ((several && all.technical) || everyday_three)
            names[kept++] = all;
    }
    materials->count = kept;
}

void txfi_materials_free(txfi_materials *materials, const txf_allocator *allocator)
{
    txfi_release(allocator, materials->names);
    *materials = (txfi_materials){0};
}

static bool is_sure(const txfi_materials *materials, const reading *read)
{
    map_name key = {.stem = read->stem};
    return read->marked ||
           (materials->count > 0 && bsearch(&key, materials->names, materials->count, sizeof key, compare_stems));
}

// A size is evidence only where the pixels can add to it: any photograph passes for three maps in one.
static bool is_unsupported(const txfi_materials *materials, const reading *read)
{
    return !read->jargon && !is_sure(materials, read) && (!read->sized || read->role == TXF_BAKE_DATA);
}

bool txfi_name_is_doubtful(const txfi_materials *materials, const char *name)
{
    reading read = read_name(name);
    return (read.role == TXF_BAKE_SINGLE || read.role == TXF_BAKE_DATA) && is_unsupported(materials, &read);
}

txfi_intent txfi_intent_of_name(const txfi_materials *materials, const char *name)
{
    reading read = read_name(name);
    txfi_treatment picture = {TXF_BAKE_COLOUR, read.tiling ? TXF_TEXTURE_WRAP : 0, read.cutout ? 0.5F : 0};
    if (!read.word)
        return (txfi_intent){.first = picture};

    bool sure = is_sure(materials, &read);
    txfi_treatment map = {read.role, read.clamped ? 0 : TXF_TEXTURE_WRAP, picture.cutoff};
    txfi_treatment data = {TXF_BAKE_DATA, map.wrap, map.cutoff};
    if (read.role == TXF_BAKE_NORMAL && (sure || read.jargon))
        return (txfi_intent){map, TXFI_EXPECT_OUTWARD, data, 0};
    if (read.role == TXF_BAKE_NORMAL)
        return (txfi_intent){map, TXFI_EXPECT_OUTWARD | TXFI_EXPECT_UNIT, picture, 0};
    if (is_unsupported(materials, &read))
        return (txfi_intent){.first = picture};

    uint32_t expected = read.role == TXF_BAKE_SINGLE ? TXFI_EXPECT_GREY : 0;
    // Wallpapers are called "4k" too, but are not the shape of a texture.
    if (!sure && !read.jargon)
        expected |= TXFI_EXPECT_SQUARE;
    if (expected == 0)
        return (txfi_intent){.first = map};
    return (txfi_intent){map, expected, sure ? data : picture, 0};
}
