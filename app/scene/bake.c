#include "scene/bake.h"

#include "cli/message.h"

#include <stdlib.h>

static bool make_section(scene_bake *self)
{
    size_t size = 0;
    FILE *stream = open_memstream(&self->bytes, &size);
    bool whole = stream && scene_write(&self->scene.tables, PACKED_TABLES, stream);
    if (!stream || fclose(stream) != 0 || !whole)
        return complain("out of memory");
    // It is not required, since the textures are of use without it.
    self->section = (txf_bake_section){SCENE_SECTION, false, self->bytes, size};
    return size <= SCENE_MAX_BYTES || complain("%s: its geometry takes more than 4 GiB", self->scene.name);
}

bool scene_bake_open(scene_bake *self, const settings *given)
{
    *self = (scene_bake){0};
    opened_scene *scene = &self->scene;
    if (!opened_start(scene, given, NULL, true) || !opened_finish(scene))
        return false;
    size_t count = scene->tables.counts[TABLE_TEXTURES];
    self->files = calloc(count + 1, sizeof *self->files);
    self->rules = calloc(count + 1, sizeof *self->rules);
    if (!self->files || !self->rules)
        return complain("out of memory");
    for (uint32_t i = 0; i < count; i++) {
        const scene_texture *texture = &scene->tables.textures[i];
        if (scene->pictures[i].missing)
            continue;
        self->files[self->count] = (txf_image_file){scene->pictures[i].path, opened_texture_name(scene, i)};
        self->rules[self->count++] = (txf_bake_rule){
            .match = opened_texture_name(scene, i),
            .role = (txf_bake_role)texture->role,
            .wrap = (txf_bake_wrap)(TXF_BAKE_CLAMP + texture->wrap),
            .cutoff = texture->cutoff > 0 ? texture->cutoff : TXF_BAKE_NO_CUTOFF,
            .exact = scene->pictures[i].exact,
        };
    }
    return make_section(self);
}

void scene_bake_describe(scene_bake *self, txf_bake_desc *desc)
{
    desc->paths = (txf_words){0};
    desc->named = self->files;
    desc->rules = self->rules;
    desc->named_count = desc->rule_count = self->count;
    desc->sections = &self->section;
    desc->section_count = 1;
    desc->log = opened_log(&self->scene);
}

void scene_bake_close(scene_bake *self)
{
    free(self->files);
    free(self->rules);
    free(self->bytes);
    opened_close(&self->scene);
}
