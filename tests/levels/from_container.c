// KTX2 files as whole-level textures: the images hold the files' own blocks.
#include "container/files.h"
#include "gallery.h"

#include <stdlib.h>
#include <string.h>

static void expect_blocks(const gallery *g, const stored *file, uint32_t level)
{
    uint32_t columns = (txf_level_size(file->width, level) + 3) / 4;
    for (uint32_t i = 0; i < stored_bytes(file, level) / file->unit_bytes; i++) {
        // The source repeats the edge into a block's padding.
        if (i % columns * 4 + 4 > file->width >> level || i / columns * 4 + 4 > file->height >> level)
            continue;
        uint64_t tag = fake_view_tag(&g->w->gpu, 0, level, i % columns * 4, i / columns * 4);
        assert_memory_equal(&tag, file->data[level] + (size_t)i * file->unit_bytes, sizeof tag);
    }
}

static void wanting_it_all_gives_the_exact_blocks(void **state)
{
    (void)state;
    const stored files[] = {{VK_BC7, 4, 16, 64, 64, .levels = 7},
                            {VK_BC1, 4, 8, 517, 263, .levels = 10, .zstd = true},
                            {VK_BC6H, 4, 16, 130, 700, .levels = 10}};
    for (uint64_t i = 0, seed = 1; i < sizeof files / sizeof *files; i++) {
        stored texture = files[i];
        stored_fill(&texture, &seed);
        memory_file file = write_ktx2(&texture);
        shelf all;
        txf_container *container = NULL;
        assert_int_equal(shelf_open(&all, &file, (txf_containers_desc){0}), TXF_OK);
        assert_int_equal(shelf_take(&all, 0, &container), TXF_OK);
        txf_texture_desc desc = {0};
        txf_container_describe(container, &desc);

        gallery *g = gallery_load_whole(desc);
        for (uint32_t level = 0; level <= txf_level_fitting(texture.width, texture.height, TXF_BASE_SIZE); level++)
            expect_blocks(g, &texture, level);
        gallery_destroy(g);
        txf_container_close(container);
        shelf_close(&all);
        free(file.bytes);
        stored_free(&texture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(wanting_it_all_gives_the_exact_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
