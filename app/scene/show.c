#include "scene/show.h"

#include "cli/collection.h"
#include "scene/demand.h"
#include "scene/pass.h"
#include "scene/room.h"

typedef struct showing {
    container_io *io;
    opened_scene scene;
    scene_textures textures;
    draw_order order;
    scene_demand demand;
    scene_pass pass;
} showing;

static bool ask(void *user, stage *on)
{
    return demand_update(&((showing *)user)->demand, on);
}

static void upload(void *user, stage *on, VkCommandBuffer commands)
{
    pass_upload(&((showing *)user)->pass, on, commands);
}

static bool draw(void *user, stage *on, VkCommandBuffer commands, frame_kind kind)
{
    return pass_draw(&((showing *)user)->pass, on, commands, kind);
}

static bool poll_server(void *user, uint32_t timeout_ms)
{
    return container_io_poll(((showing *)user)->io, timeout_ms);
}

static bool run(showing *self, stage *on)
{
    const scene_tables *tables = &self->scene.tables;
    on->report.images = self->scene.images;
    on->report.failed = self->scene.missing;
    if (!textures_open(&self->textures, &self->scene, on) || !order_open(&self->order, tables) ||
        !demand_open(&self->demand, &self->textures, &self->order, on) ||
        !pass_open(&self->pass, &self->textures, &self->order, on))
        return false;
    const stage_act act = {
        .subject = scene_subject(&self->order),
        .title = self->scene.name,
        .demand = ask,
        .upload = upload,
        .draw = draw,
        .poll = self->io ? poll_server : NULL,
        .user = self,
    };
    bool done = stage_run(on, &act);
    on->act = NULL;
    return textures_conclude(&self->textures, on) && done;
}

int scene_show(const settings *given, bool watched, container_io *io, txf_pack *pack)
{
    showing self = {.io = io};
    stage on;
    uint64_t start_ns = clock_ns();
    if (!opened_start(&self.scene, given, pack, false)) {
        opened_close(&self.scene);
        return STATUS_FAILED;
    }
    // The import runs while the device is opened.
    bool done = stage_open(&on, given, watched, start_ns) && opened_finish(&self.scene) && run(&self, &on);
    demand_close(&self.demand);
    textures_stop(&self.textures, &on);
    pass_close(&self.pass);
    order_close(&self.order);
    textures_close(&self.textures);
    opened_close(&self.scene);
    return stage_close(&on, done);
}
