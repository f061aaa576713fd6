#include "wall/browse.h"

#include <string.h>

uint32_t browse_pick(const wall *scene, point pixel)
{
    const wall_layout *layout = &scene->arranged.now;
    point at = camera_to_wall(&scene->eye, pixel);
    uint32_t framed = wall_held(scene);
    rectangle raised;
    if (browse_rectangle(scene, framed, &raised) && rectangles_touch(raised, (rectangle){at.x, at.y, 0, 0}))
        return framed;
    return layout_place_at(layout, layout_pick(layout, at));
}

bool browse_rectangle(const wall *scene, uint32_t place, rectangle *out)
{
    uint32_t slot = browse_rank(scene, place);
    if (slot != TXF_NONE)
        *out = wall_picture_in(scene, &scene->arranged.now, slot);
    return slot != TXF_NONE;
}

uint32_t browse_count(const wall *scene)
{
    return scene->arranged.now.count;
}

uint32_t browse_at(const wall *scene, uint32_t rank)
{
    return layout_place_at(&scene->arranged.now, rank);
}

uint32_t browse_rank(const wall *scene, uint32_t place)
{
    return layout_slot_of(&scene->arranged.now, place);
}

uint32_t browse_neighbour(const wall *scene, uint32_t place, layout_way way)
{
    return browse_at(scene, layout_neighbour(&scene->arranged.now, browse_rank(scene, place), way));
}

size_t browse_headings(const wall *scene, double least_height, browse_heading *out, size_t capacity)
{
    const wall_layout *layout = &scene->arranged.now;
    const name_index *index = &scene->arranged.index;
    if (layout->heading_count == 0 || scene->trip.count > 0 ||
        layout->headings->room.height * scene->eye.scale < least_height)
        return 0;
    rectangle area = camera_area(&scene->eye);
    size_t count = 0;
    for (const layout_heading *each = layout->headings;
         each < layout->headings + layout->heading_count && count < capacity; each++) {
        uint32_t place = rectangles_touch(each->room, area) ? layout_place_at(layout, each->first) : TXF_NONE;
        if (place >= index->count)
            continue;
        browse_heading *heading = &out[count++];
        *heading =
            (browse_heading){camera_project(&scene->eye, each->room), .first = each->first, .count = each->count};
        heading->title = names_folder_title(index, index->folder_of[place], &heading->length);
    }
    return count;
}

void browse_prefetch(wall *scene, const uint32_t *places, size_t count)
{
    for (size_t i = 0; i < WALL_PREFETCHES; i++) {
        uint32_t index = wall_index_at(scene, i < count ? places[i] : TXF_NONE);
        scene->again |= index != scene->prefetches[i];
        scene->prefetches[i] = index;
    }
}
