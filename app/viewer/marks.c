#include "viewer/marks.h"

#include "cli/message.h"
#include "layout/list.h"

#include <string.h>
#include <unistd.h>

static size_t flag_of(const wall *scene, uint32_t place)
{
    uint32_t index = wall_index_at(scene, place);
    if (index == TXF_NONE)
        return SIZE_MAX;
    return index >= ON_SHELF ? index - ON_SHELF : (size_t)scene->packs->places + index;
}

bool marks_has(const marks *set, const wall *scene, uint32_t place)
{
    size_t flag = set->count > 0 ? flag_of(scene, place) : SIZE_MAX;
    return flag < set->size && set->flags[flag];
}

bool marks_set(marks *set, const wall *scene, uint32_t place, bool marked)
{
    size_t flag = flag_of(scene, place);
    if (flag == SIZE_MAX)
        return true;
    if (!LIST_RESERVE(&set->flags, &set->capacity, flag + 1))
        return complain("out of memory");
    while (set->size <= flag)
        set->flags[set->size++] = false;
    set->count = set->count + marked - set->flags[flag];
    set->flags[flag] = marked;
    return true;
}

uint32_t marks_next(const marks *set, const wall *scene, size_t *cursor)
{
    uint32_t shelved_places = scene->packs->places, place = TXF_NONE;
    for (const bool *found = NULL; place == TXF_NONE && *cursor < set->size &&
                                   (found = memchr(set->flags + *cursor, true, set->size - *cursor));) {
        uint32_t flag = (uint32_t)(found - set->flags);
        place = flag < shelved_places ? flag : wall_place_of(scene, flag - shelved_places);
        *cursor = (size_t)flag + 1;
    }
    return place;
}

static int compare_places(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

uint32_t *marks_places(const marks *set, const wall *scene)
{
    uint32_t *places = calloc((size_t)set->count + 1, sizeof *places);
    if (!places)
        return NULL;
    size_t count = 0, cursor = 0;
    while ((places[count] = marks_next(set, scene, &cursor)) != TXF_NONE)
        count++;
    qsort(places, count, sizeof *places, compare_places);
    return places;
}

bool marks_paths(const marks *set, wall *scene, word_list *out)
{
    uint32_t *places = marks_places(set, scene);
    *out = (word_list){calloc((size_t)set->count + 1, sizeof *out->words), 0};
    bool whole = places && out->words;
    for (; whole && places[out->count] != TXF_NONE; out->count += whole) {
        out->words[out->count] = wall_path_at(scene, places[out->count]);
        whole = out->words[out->count] != NULL;
    }
    free(places);
    return whole || complain("out of memory");
}

bool marks_print(const word_list *paths, bool null, FILE *stream)
{
    bool all = true, terminal = isatty(fileno(stream));
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->words[i];
        char safe[TEXT_BYTES];
        if (terminal)
            text_escape(path, safe, sizeof safe);
        if (!null && !terminal && strchr(path, '\n'))
            all = complain("%s is marked, but only --null can print a path with a line break", path);
        else // The next program must not take it for an option.
            (void)fprintf(stream, "%s%s%c", *path == '-' ? "./" : "", terminal ? safe : path, null ? '\0' : '\n');
    }
    return all;
}

void marks_free(marks *set)
{
    free(set->flags);
    *set = (marks){0};
}
