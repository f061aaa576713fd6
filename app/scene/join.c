#include "scene/join.h"

#include "cli/message.h"

#include <stdlib.h>
#include <string.h>

// A program's name is that of its first map, and a suffix: ".material", a number and a zero.
enum { NAME_BYTES = 256, SUFFIX_BYTES = 20 };

// Some maps of a material. Those that compare equal make the same program.
typedef struct join {
    struct {
        uint32_t texture, channel; // TXF_NONE and 0 for a map that is no part of it.
    } maps[MAP_COUNT];
    uint32_t material;
} join;

typedef struct joining {
    const opened_scene *scene;
    double bits;
    join *joins;     // One for each material.
    uint32_t *users; // For each texture: the unequal materials that have it, which share its cost.
} joining;

static int by_maps(const void *a, const void *b)
{
    return memcmp(((const join *)a)->maps, ((const join *)b)->maps, sizeof((const join *)a)->maps);
}

static bool is_new(const join *joins, uint32_t i)
{
    return i == 0 || by_maps(&joins[i - 1], &joins[i]) != 0;
}

// A program filters, has one way to wrap, and gives no specular colour. The slopes of its heights would be noise.
static bool can_join(const opened_scene *scene, const scene_material *material, map_slot slot)
{
    const scene_map *map = &material->maps[slot];
    if (map->texture == TXF_NONE)
        return false;
    uint32_t wrap = scene->tables.textures[map->texture].wrap;
    return !scene->pictures[map->texture].missing && !scene->pictures[map->texture].exact &&
           !(map->flags & MAP_NEAREST) && (wrap == 0 || wrap == TXF_TEXTURE_WRAP) &&
           !(material->flags & MATERIAL_HEIGHTS && slot == MAP_NORMAL) &&
           !(material->flags & MATERIAL_GLOSSY && (slot == MAP_ROUGHNESS || slot == MAP_METALNESS));
}

// The maps that fit in a program of the leader's size and coordinates. MAP_COUNT takes all that could be in any.
static join join_under(const opened_scene *scene, uint32_t number, map_slot leader)
{
    const scene_material *material = &scene->tables.materials[number];
    join made = {.material = number};
    for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
        const scene_map *map = &material->maps[slot], *lead = &material->maps[leader < MAP_COUNT ? leader : slot];
        bool fits = can_join(scene, material, slot) && maps_coincide(map, lead) &&
                    scene->tables.textures[map->texture].wrap == scene->tables.textures[lead->texture].wrap &&
                    scene->pictures[map->texture].width <= scene->pictures[lead->texture].width &&
                    scene->pictures[map->texture].height <= scene->pictures[lead->texture].height;
        made.maps[slot].texture = fits ? map->texture : TXF_NONE;
        made.maps[slot].channel = fits ? map->channel : 0;
    }
    return made;
}

// TXF_NONE unless the slot is the first that has its texture.
static uint32_t new_texture(const join *of, map_slot slot)
{
    for (map_slot earlier = 0; earlier < slot; earlier++) {
        if (of->maps[earlier].texture == of->maps[slot].texture)
            return TXF_NONE;
    }
    return of->maps[slot].texture;
}

static void count_users(joining *self)
{
    uint32_t count = self->scene->tables.counts[TABLE_MATERIALS];
    for (uint32_t i = 0; i < count; i++)
        self->joins[i] = join_under(self->scene, i, MAP_COUNT);
    qsort(self->joins, count, sizeof *self->joins, by_maps);
    for (uint32_t i = 0; i < count; i++) {
        for (map_slot slot = 0; is_new(self->joins, i) && slot < MAP_COUNT; slot++) {
            if (new_texture(&self->joins[i], slot) != TXF_NONE)
                self->users[self->joins[i].maps[slot].texture]++;
        }
    }
}

static double texels_of(const joining *self, uint32_t texture)
{
    return (double)self->scene->pictures[texture].width * self->scene->pictures[texture].height;
}

static double plain_bits(const joining *self, const join *of)
{
    double bits = 0;
    for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
        uint32_t texture = new_texture(of, slot);
        if (texture != TXF_NONE)
            bits += (self->scene->tables.textures[texture].role == TXF_BAKE_SINGLE ? 4 : 8) * texels_of(self, texture) /
                    self->users[texture];
    }
    return bits;
}

// The one that saves most. It is empty if each would take more memory than its textures.
static join best_join(const joining *self, uint32_t number)
{
    const scene_material *material = &self->scene->tables.materials[number];
    join best = {.material = number};
    double most = 0;
    for (map_slot slot = 0; slot < MAP_COUNT; slot++)
        best.maps[slot].texture = TXF_NONE;
    for (map_slot leader = MAP_COUNT; leader-- > 0;) {
        if (!can_join(self->scene, material, leader) ||
            self->scene->pictures[material->maps[leader].texture].width > TXF_MAPS_MAX_SIDE ||
            self->scene->pictures[material->maps[leader].texture].height > TXF_MAPS_MAX_SIDE)
            continue;
        join tried = join_under(self->scene, number, leader);
        double saved = plain_bits(self, &tried) - self->bits * texels_of(self, material->maps[leader].texture);
        best = saved >= most ? tried : best;
        most = saved >= most ? saved : most;
    }
    return best;
}

// Leaves out the textures that only programs have.
static void keep_textures(joined_scene *self, const joining *work)
{
    const scene_tables *from = &work->scene->tables;
    uint32_t *firsts = work->users; // Now for each image, the first of its textures that stays.
    for (uint32_t i = 0; i < from->counts[TABLE_TEXTURES]; i++)
        self->numbers[i] = firsts[i] = TXF_NONE;
    for (const join *each = work->joins; each < work->joins + from->counts[TABLE_MATERIALS]; each++) {
        for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
            uint32_t texture = from->materials[each->material].maps[slot].texture;
            if (texture != each->maps[slot].texture)
                self->numbers[texture] = 0;
        }
    }
    for (uint32_t i = 0; i < from->counts[TABLE_TEXTURES]; i++) {
        if (self->numbers[i] == TXF_NONE)
            continue;
        scene_texture texture = from->textures[i];
        self->numbers[i] = self->tables.counts[TABLE_TEXTURES]++;
        texture.first = firsts[texture.first] =
            firsts[texture.first] != TXF_NONE ? firsts[texture.first] : self->numbers[i];
        self->tables.textures[self->numbers[i]] = texture;
    }
}

static txf_bake_material describe(const opened_scene *scene, const join *of, txf_map *maps)
{
    static const txf_map_role roles[MAP_COUNT] = {TXF_MAP_COLOUR,    TXF_MAP_OPACITY,   TXF_MAP_NORMAL_GL,
                                                  TXF_MAP_OCCLUSION, TXF_MAP_ROUGHNESS, TXF_MAP_METALLIC,
                                                  TXF_MAP_EMISSIVE};
    txf_bake_material made = {.maps = maps, .cutoff = TXF_MATERIAL_NO_CUTOFF};
    uint32_t numbers = TXF_NONE; // The texture of the last map, if that holds single numbers.
    for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
        uint32_t number = of->maps[slot].texture, channel = of->maps[slot].channel;
        if (number == TXF_NONE)
            continue;
        const scene_texture *texture = &scene->tables.textures[number];
        if (number != numbers || maps[made.map_count - 1].roles[channel] != TXF_MAP_NONE)
            maps[made.map_count++] = (txf_map){
                .path = scene->pictures[number].path, .name = opened_texture_name(scene, number), .of_mesh = true};
        maps[made.map_count - 1].roles[channel] = roles[slot];
        if (texture->role == TXF_BAKE_COLOUR)
            maps[made.map_count - 1].roles[3] = TXF_MAP_OPACITY;
        numbers = texture->role == TXF_BAKE_DATA ? number : TXF_NONE;
        made.clamp = texture->wrap == 0;
        made.cutoff = texture->cutoff > 0 ? texture->cutoff : made.cutoff;
    }
    return made;
}

// Returns its texture, or TXF_NONE for an empty join.
static uint32_t add_program(joined_scene *self, const opened_scene *scene, const join *of)
{
    txf_bake_material *program = &self->programs[self->program_count];
    *program = describe(scene, of, self->maps[self->program_count]);
    if (program->map_count == 0)
        return TXF_NONE;
    uint32_t *counts = self->tables.counts, number = counts[TABLE_TEXTURES]++;
    self->tables.textures[number] =
        (scene_texture){counts[TABLE_STRINGS], number, ROLE_PROGRAM, program->clamp ? 0 : TXF_TEXTURE_WRAP, 0};
    char *name = self->tables.strings + counts[TABLE_STRINGS];
    counts[TABLE_STRINGS] += 1U + (uint32_t)snprintf(name, NAME_BYTES, "%.*s.material%u", NAME_BYTES - SUFFIX_BYTES,
                                                     program->maps[0].name, self->program_count++);
    program->name = name;
    return number;
}

static void rewrite_materials(joined_scene *self, const joining *work)
{
    const scene_tables *from = &work->scene->tables;
    for (uint32_t i = 0, program = TXF_NONE; i < from->counts[TABLE_MATERIALS]; i++) {
        const join *each = &work->joins[i];
        program = is_new(work->joins, i) ? add_program(self, work->scene, each) : program;
        scene_material *material = &self->tables.materials[each->material];
        *material = from->materials[each->material];
        material->program = program;
        for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
            uint32_t *texture = &material->maps[slot].texture;
            if (*texture != TXF_NONE)
                *texture = each->maps[slot].texture != TXF_NONE ? program : self->numbers[*texture];
        }
        // A program's opacity comes with its colour.
        if (each->maps[MAP_BASE].texture != TXF_NONE && each->maps[MAP_OPACITY].texture != TXF_NONE)
            material->maps[MAP_OPACITY].texture = TXF_NONE;
    }
}

bool joined_open(joined_scene *self, const opened_scene *scene, float bits)
{
    const scene_tables *from = &scene->tables;
    size_t materials = from->counts[TABLE_MATERIALS], textures = from->counts[TABLE_TEXTURES];
    joining work = {scene, (double)bits, calloc(materials, sizeof *work.joins),
                    calloc(textures + 1, sizeof *work.users)};
    *self = (joined_scene){
        .tables = *from,
        .numbers = calloc(textures + 1, sizeof *self->numbers),
        .programs = calloc(materials, sizeof *self->programs),
        .maps = calloc(materials, sizeof *self->maps),
    };
    self->tables.materials = calloc(materials, sizeof *from->materials);
    self->tables.textures = calloc(textures + materials, sizeof *from->textures);
    self->tables.strings = malloc(from->counts[TABLE_STRINGS] + materials * NAME_BYTES);
    self->tables.counts[TABLE_TEXTURES] = 0;
    bool room = work.joins && work.users && self->numbers && self->programs && self->maps && self->tables.materials &&
                self->tables.textures && self->tables.strings;
    if (room) {
        memcpy(self->tables.strings, from->strings, from->counts[TABLE_STRINGS]);
        count_users(&work);
        for (uint32_t i = 0; i < materials; i++)
            work.joins[i] = best_join(&work, i);
        qsort(work.joins, materials, sizeof *work.joins, by_maps);
        keep_textures(self, &work);
        rewrite_materials(self, &work);
    }
    free(work.joins);
    free(work.users);
    return room || complain("out of memory");
}

void joined_close(joined_scene *self)
{
    free(self->tables.materials);
    free(self->tables.textures);
    free(self->tables.strings);
    free(self->numbers);
    free(self->programs);
    free(self->maps);
}
