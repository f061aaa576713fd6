// A pack's texture as a whole-level one: each image holds what lies inside the borders of its plane's pages.
#include "app/sandbox.h"
#include "gallery.h"
#include "txf/samples.h"

static void expect_interior(const gallery *g, const sample *of, txf_page page)
{
    static uint8_t bytes[TXFI_MAX_PAGE_BYTES];
    page.data = bytes;
    page.format = of->texture.planes[page.plane].format;
    page.rect = txf_page_rect(of->texture.width, of->texture.height, page.level, page.tile_x, page.tile_y);
    sample_page(of, &page);
    uint32_t border = page.rect.x == (int32_t)(page.tile_x * TXF_TILE_SIZE) ? 0 : TXF_TILE_BORDER;
    for (uint32_t y = border; y < page.rect.height - border; y += TXF_BLOCK_SIZE) {
        for (uint32_t x = border; x < page.rect.width - border; x += TXF_BLOCK_SIZE) {
            uint64_t tag = fake_view_tag(&g->w->gpu, page.plane, page.level - of->texture.planes[page.plane].scale,
                                         (uint32_t)page.rect.x + x, (uint32_t)page.rect.y + y);
            size_t at =
                txf_format_bytes(page.format, page.rect.width, y) + txf_format_bytes(page.format, x, TXF_BLOCK_SIZE);
            assert_memory_equal(&tag, bytes + at, sizeof tag);
        }
    }
}

static void every_plane_holds_its_pages(void **state)
{
    (void)state;
    const sample made = {
        "maps", {700, 301, TXF_TEXTURE_WRAP, 2, .planes = {{TXF_FORMAT_BC7, 0}, {TXF_FORMAT_BC4, 1}}}, 1, SAMPLE_MIXED};
    sample_write("a.txf", &made, 1, NULL);
    txf_pack *pack = NULL;
    txf_texture_desc desc;
    assert_int_equal(txf_pack_open(&(txf_pack_desc){.struct_size = sizeof(txf_pack_desc), .name = "a.txf"}, &pack),
                     TXF_OK);
    assert_int_equal(txf_pack_texture_desc(pack, 0, &desc), TXF_OK);
    gallery *g = gallery_load_whole(desc);
    for (uint64_t i = 0; i < sample_page_count(&made); i++)
        expect_interior(g, &made, sample_page_at(&made, i));
    gallery_destroy(g);
    txf_pack_close(pack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOX_TEST(every_plane_holds_its_pages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
