// `texflow info` and `texflow verify`.
#include "commands.h"
#include "containers/container.h"

static int inspect(const settings *given, bool (*action)(container *file, bool json))
{
    container_io io;
    container *file = container_io_open(&io, given) ? container_open(&io, given->paths.words[0]) : NULL;
    bool done = action(file, given->json);
    container_close(file);
    container_io_close(&io);
    return done ? STATUS_DONE : STATUS_FAILED;
}

static bool print_info(container *file, bool json)
{
    return file && file->kind->print_info(file, json);
}

static bool verify(container *file, bool json)
{
    bool sound = file && file->kind->verify(file);
    if (json)
        printf("{\"sound\": %s}\n", sound ? "true" : "false");
    else if (sound)
        puts("no damage found");
    return sound;
}

static int run_info(const settings *given)
{
    return inspect(given, print_info);
}

static int run_verify(const settings *given)
{
    return inspect(given, verify);
}

const command command_info = {
    .name = "info",
    .arguments = "FILE",
    .summary = "Say what a pack, KTX2 or DDS file holds",
    .details = "Only the header is read. FILE may be an http(s) address.\n",
    .example = "level1.txf --json",
    .options = (const command_option *const[]){NULL},
    .check = container_need_one,
    .run = run_info,
};

const command command_verify = {
    .name = "verify",
    .arguments = "FILE",
    .summary = "Read a whole pack, KTX2 or DDS file, and check it for damage",
    .details = "Each damaged texture is named, and the exit status is then 1. FILE may be an http(s) address.\n",
    .example = "level1.txf",
    .options = (const command_option *const[]){NULL},
    .check = container_need_one,
    .run = run_verify,
};
