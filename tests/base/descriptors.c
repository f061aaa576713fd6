// Programs that were built with other versions of the headers.
#include "base/desc.h"
#include "support/test.h"

#include <string.h>
#include <texflow/material_table.h>
#include <texflow/texflow.h>

// As an older header would have it.
static void *cut_short(const void *desc, size_t size)
{
    uint32_t *older = memcpy(test_malloc(size), desc, size);
    *older = (uint32_t)size;
    return older;
}

static void test_fields_that_a_program_lacks_are_zero(void **unused)
{
    (void)unused;
    uint8_t bytes[sizeof(txf_streamer_desc)];
    memset(bytes, 0xa5, sizeof bytes);
    for (size_t size = sizeof(void *); size <= sizeof bytes; size += sizeof(void *)) {
        void *older = cut_short(bytes, size);
        const uint8_t *whole = (const uint8_t *)TXFI_WHOLE_DESC(txf_streamer_desc, older);
        assert_non_null(whole);
        for (size_t i = sizeof(uint32_t); i < sizeof bytes; i++)
            assert_int_equal(whole[i], i < size ? 0xa5 : 0);
        test_free(older);
    }
}

static void test_an_older_program_gets_the_defaults(void **unused)
{
    (void)unused;
    test_heap heap = {0};
    txf_material_table_desc desc = {.max_materials = 3, .bytes = 1 << 20, .allocator = test_allocator(&heap)};
    desc.struct_size = offsetof(txf_material_table_desc, bytes);
    txf_material_table *table = NULL;
    assert_int_equal(txf_material_table_create(&desc, &table), TXF_OK);
    assert_int_equal(txf_material_table_measure(table).bytes, 3 * 2048);
    assert_int_equal(heap.allocations, 0);
    txf_material_table_destroy(table);
}

static void test_sizes_that_no_header_gave_are_refused(void **unused)
{
    (void)unused;
    const uint32_t sizes[] = {0, sizeof(txf_files_desc) - 1, sizeof(txf_files_desc) + sizeof(void *), UINT32_MAX};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        txf_files *files = NULL;
        assert_int_equal(txf_files_create(&(txf_files_desc){.struct_size = sizes[i]}, &files), TXF_ERROR_ARGUMENT);
        assert_null(files);
    }
}

static void test_null_lacks_the_required_fields(void **unused)
{
    (void)unused;
    txf_streamer *streamer = NULL;
    txf_pack *pack = NULL;
    txf_memory_source *source = NULL;
    assert_int_equal(txf_streamer_create(NULL, &streamer), TXF_ERROR_ARGUMENT);
    assert_int_equal(txf_pack_open(NULL, &pack), TXF_ERROR_ARGUMENT);
    assert_int_equal(txf_memory_source_create(NULL, &source), TXF_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fields_that_a_program_lacks_are_zero),
        cmocka_unit_test(test_an_older_program_gets_the_defaults),
        cmocka_unit_test(test_sizes_that_no_header_gave_are_refused),
        cmocka_unit_test(test_null_lacks_the_required_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
