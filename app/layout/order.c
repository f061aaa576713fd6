// Each picture becomes one number, with its key above its place, and those are sorted a digit at a time.
#include "layout/order.h"

#include "layout/list.h"

#include <string.h>

enum { PLACE_BITS = 25, KEY_BITS = 64 - PLACE_BITS, DIGIT_BITS = 11, HUES = 24, LEAST_CHROMA = 14 };

#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)
#define KEY_MOST ((UINT64_C(1) << KEY_BITS) - 1)

// Digits cover only the bits that differ.
uint64_t *order_numbers(uint64_t *numbers, uint64_t *spare, size_t count, uint32_t lowest)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= numbers[i] ^ numbers[0];
    for (differing = differing >> lowest << lowest; differing != 0;) {
        const uint64_t mask = (1U << DIGIT_BITS) - 1;
        int shift = __builtin_ctzll(differing);
        differing &= ~(mask << shift);
        uint32_t starts[1 << DIGIT_BITS] = {0};
        for (size_t i = 0; i < count; i++)
            starts[numbers[i] >> shift & mask]++;
        for (uint32_t digit = 0, sum = 0; digit <= mask; digit++) {
            sum += starts[digit];
            starts[digit] = sum - starts[digit];
        }
        for (size_t i = 0; i < count; i++) {
            uint64_t *to = &spare[starts[numbers[i] >> shift & mask]++];
            __builtin_prefetch(to + 8, 1);
            *to = numbers[i];
        }
        uint64_t *sorted = spare;
        spare = numbers;
        numbers = sorted;
    }
    return numbers;
}

// Bands of hue from red round to magenta, and then the greys. Within a band, lightness rises and falls by turns, so
// that neighbours stay alike where two bands meet.
static uint64_t colour_key(uint32_t mean)
{
    int red = (int)(mean & 255), green = (int)(mean >> 8 & 255), blue = (int)(mean >> 16 & 255);
    int most = red > green ? red : green, least = red < green ? red : green;
    most = blue > most ? blue : most;
    int chroma = most - (blue < least ? blue : least);
    int sixths = most == red     ? green - blue + 6 * chroma
                 : most == green ? blue - red + 2 * chroma
                                 : red - green + 4 * chroma;
    uint32_t band =
        chroma < LEAST_CHROMA ? HUES : (uint32_t)(sixths * (HUES / 3) + chroma) / (uint32_t)(2 * chroma) % HUES;
    uint32_t lightness = (uint32_t)(54 * red + 183 * green + 19 * blue);
    return band << 16 | (band % 2 ? 0xffff - lightness : lightness);
}

static uint64_t key_of(const txf_image_facts *facts, sort_key key)
{
    // Dates count from the year -2385, so that those of today share their top bits.
    int64_t value = key == SORT_COLOUR ? (int64_t)colour_key(facts->mean)
                    : key == SORT_DATE ? facts->date + (INT64_C(1) << 37)
                                       : (int64_t)facts->width * facts->height;
    return value < 0 ? 0 : (uint64_t)value < KEY_MOST ? (uint64_t)value : KEY_MOST;
}

static uint16_t aspect_of(const txf_image_facts *facts)
{
    float aspect = facts->width > 0 ? ASPECT_ONE * (float)facts->width / (float)facts->height + 0.5F : ASPECT_ONE;
    return (uint16_t)(aspect < ASPECT_LEAST ? ASPECT_LEAST : aspect > ASPECT_MOST ? ASPECT_MOST : aspect);
}

static void order_by_name(const pictures *all, bool reverse, uint32_t *order, uint16_t *aspects)
{
    for (uint32_t place = 0; place < all->count; place++)
        order[place] = reverse ? all->count - 1 - place : place;
    pictures_cursor cursor = {.all = all, .end = aspects ? all->count : 0};
    for (const txf_catalog_image *picture; aspects && (picture = pictures_next(&cursor));)
        aspects[cursor.next - 1] = aspect_of(&picture->facts);
}

bool order_pictures(const pictures *all, sort_key key, bool reverse, uint32_t *order, uint16_t *aspects)
{
    if (key == SORT_NAME) {
        order_by_name(all, reverse, order, aspects);
        return true;
    }
    // Size is in pixels, and then in bytes: so that is sorted by bytes first, while the keys proper wait.
    size_t count = all->count;
    size_t bytes = ((key == SORT_SIZE ? 3 : 2) * count + 1) * sizeof(uint64_t);
    // Mapped, since the heap would keep it.
    uint64_t *numbers = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (numbers == MAP_FAILED)
        return false;
    list_in_large_pages(numbers, bytes);
    uint64_t *spare = numbers + count, *keys = key == SORT_SIZE ? spare + count : numbers;
    uint64_t flip = reverse ? ~PLACE_MASK : 0;
    size_t known = 0, unknown = count;
    pictures_cursor cursor = {.all = all, .end = all->count};
    for (const txf_catalog_image *picture; (picture = pictures_next(&cursor));) {
        const txf_image_facts *facts = &picture->facts;
        uint32_t place = cursor.next - 1;
        if (aspects)
            aspects[place] = aspect_of(facts);
        if (facts->width == 0) {
            order[--unknown] = place;
            continue;
        }
        keys[known] = (key_of(facts, key) << PLACE_BITS | place) ^ flip;
        if (key == SORT_SIZE)
            numbers[known] = ((uint64_t)facts->bytes << PLACE_BITS | known) ^ flip;
        known++;
    }
    uint64_t *sorted = order_numbers(numbers, spare, known, PLACE_BITS);
    if (key == SORT_SIZE) {
        for (size_t i = 0; i < known; i++)
            sorted[i] = keys[sorted[i] & PLACE_MASK];
        sorted = order_numbers(sorted, keys, known, PLACE_BITS);
    }
    for (size_t i = 0; i < known; i++)
        order[i] = (uint32_t)(sorted[i] & PLACE_MASK);
    for (size_t last = count; unknown + 1 < last; unknown++) {
        uint32_t place = order[unknown];
        order[unknown] = order[--last];
        order[last] = place;
    }
    (void)munmap(numbers, bytes);
    return true;
}
