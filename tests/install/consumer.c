// A program outside the checkout. It uses the core, and with WHOLE each of the other libraries.
#include <stdio.h>
#include <string.h>
#include <texflow/texflow.h>

#ifdef WHOLE
#include <texflow/gl.h>
#include <texflow/thumbnails.h>
#include <texflow/vulkan.h>

static bool others_work(const char *picture)
{
    txf_thumbnailer *thumbnailer = NULL;
    txf_file_info file = {0};
    if (txf_thumbnailer_create(&(txf_thumbnailer_desc){.struct_size = sizeof(txf_thumbnailer_desc)}, &thumbnailer) ==
        TXF_OK)
        txf_thumbnailer_check(thumbnailer, picture, &file);
    txf_thumbnailer_destroy(thumbnailer);
    VkPhysicalDeviceFeatures features = {0};
    txf_vulkan_require_features(&features, &(VkPhysicalDeviceVulkan13Features){0});
    return file.width > 0 && !file.cause[0] && features.textureCompressionBC &&
           strstr(txf_gl_shader_text(), "txf_texture");
}
#endif

int main(int argc, char **argv)
{
    uint8_t texels[64];
    uint8_t block[16];
    uint8_t decoded[64];
    memset(texels, 200, sizeof texels);
    txf_encode(TXF_FORMAT_BC7, texels, 16, 4, 4, block);
    txf_decode(TXF_FORMAT_BC7, block, 4, 4, decoded, 16);
    bool works = argc == 2 && memcmp(texels, decoded, sizeof texels) == 0;
#ifdef WHOLE
    works = works && others_work(argv[1]);
#endif
    printf("%s: texflow %s %s\n", argv[0], txf_version(), works ? "works" : "does not work");
    return !works;
}
