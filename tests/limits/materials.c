// Material files, with their programs and networks, and folders of maps.
#include "capped.h"
#include "material/drft/format.h"
#include "txf/samples.h"

#include <string.h>
#include <unistd.h>

#define FIELD(name) offsetof(txfi_dtex_header, name)

static memory_file encode(const char *path)
{
    write_flat("maps/a_color.png", 8, 8, 0x806040);
    expect_status(program_run(WORDS(TEXFLOW_PROGRAM, "material", "encode", "maps", "--fast", "-o", path)), 0);
    return memory_file_load(path);
}

// The chunk becomes long enough for whatever it claims.
static void expect_dtex_refusal(const memory_file *sound, size_t field, uint32_t value, const char *limit)
{
    const uint8_t *row = memmem(sound->bytes, sound->size, "DTEX", 4);
    write_sparse("a.drft", sound->bytes, sound->size, 3 * GIB);
    patch_word("a.drft", row - sound->bytes + 8, 2 * GIB);
    patch_word("a.drft", (long)(txfi_get(row + 4, 4) + field), value);
    expect_refusal("material decode a.drft -o out", 1, "a.drft", limit);
}

void test_drft_files(void **state)
{
    (void)state;
    memory_file sound = encode("sound.drft");
    expect_dtex_refusal(&sound, FIELD(width), TXF_MAX_SIZE + 1, "2^22");
    expect_dtex_refusal(&sound, FIELD(weight_count), 1 << 28, "limit of 16 MiB");
    expect_dtex_refusal(&sound, FIELD(inputs), 65, "1 to 64 inputs");
    expect_dtex_refusal(&sound, FIELD(node_count), 100000, "limit is 4096");

    write_sparse("long.drft", sound.bytes, sound.size, 4 * GIB);
    expect_refusal("material sample long.drft --at 0,0", 1, "long.drft", "limit of 4 GiB");
    write_sparse("chunks.drft", sound.bytes, sound.size, 3 * GIB);
    patch_word("chunks.drft", offsetof(txfi_drft_header, chunk_count), 1 << 27);
    expect_refusal("material sample chunks.drft --at 0,0", 1, "chunks.drft", "2^24 chunks");
    free(sound.bytes);
}

void test_materials_in_packs(void **state)
{
    (void)state;
    // A material starts with its version and its size. Its seven counts follow.
    const uint32_t head[] = {1, 8, 8};
    for (size_t count = 0; count < 7; count++) {
        (void)unlink("a.txf");
        memory_file file = encode("a.txf");
        uint8_t *material = memmem(file.bytes, file.size, head, sizeof head);
        assert_non_null(material);
        txfi_put(material + sizeof head + 4 * count, 4, 1025);
        memory_file_reseal(&file);
        memory_file_save(&file, "a.txf");
        free(file.bytes);
        expect_refusal("material decode a.txf -o out", 1, "a.txf", "16 programs, channels and maps, and 1,024");
    }
}

void test_map_folders(void **state)
{
    (void)state;
    write_flat("wide/a_color.png", 16385, 1, 0x806040);
    expect_refusal("material encode wide -o a.txf --threads 2", 1, "a_color.png", "limit of 16384 texels");
    for (uint32_t i = 10; i < 27; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "many/%u.png", i);
        write_flat(path, 4, 4, distinct_colour(i));
    }
    expect_refusal("material encode $(printf -- '--map mask=%s ' many/*) many -o a.txf --threads 2", 1, "26.png",
                   "at most 16 maps");
}
