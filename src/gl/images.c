// Whole-level textures: ordinary 2D textures, which the driver places and keeps for the frames in flight.
#include "gl/backend.h"

#include "base/memory.h"
#include "base/numbers.h"

static size_t level_bytes(txf_format format, uint32_t width, uint32_t height)
{
    return txf_format_bytes(format, txfi_round_up(width, TXF_BLOCK_SIZE), txfi_round_up(height, TXF_BLOCK_SIZE));
}

static uint64_t measure(void *user, const txf_gpu_image *image)
{
    (void)user;
    uint64_t bytes = 0;
    for (uint32_t level = 0; level < image->levels; level++)
        bytes += level_bytes(image->format, txf_level_size(image->width, level), txf_level_size(image->height, level));
    return bytes;
}

static txf_result make_block(void *user, uint32_t block, uint64_t bytes)
{
    (void)user, (void)block, (void)bytes;
    return TXF_OK;
}

static void free_block(void *user, uint32_t block)
{
    (void)user, (void)block;
}

// Returns the host's, for unbind_texture.
static GLuint bind_texture(const txf_gl *gl, GLuint texture)
{
    GLint bound = 0;
    gl->call.GetIntegerv(GL_TEXTURE_BINDING_2D, &bound);
    gl->call.BindTexture(GL_TEXTURE_2D, texture);
    return (GLuint)bound;
}

static void free_image(void *user, uint32_t number)
{
    txf_gl *gl = user;
    gl->call.DeleteTextures(1, &gl->images[number].texture);
    gl->images[number].texture = 0;
}

static txf_result make(void *user, uint32_t number, const txf_gpu_image *shape)
{
    txf_gl *gl = user;
    txfi_gl_image *image = &gl->images[number];
    *image = (txfi_gl_image){0, shape->format, shape->width, shape->height};
    txfi_gl_take_errors(gl);
    gl->call.GenTextures(1, &image->texture);
    GLuint hosts = bind_texture(gl, image->texture);
    gl->call.TexStorage2D(GL_TEXTURE_2D, (GLsizei)shape->levels, txfi_gl_format(shape->format), (GLsizei)shape->width,
                          (GLsizei)shape->height);
    gl->call.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    if (shape->opaque)
        gl->call.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_A, GL_ONE);
    gl->call.BindTexture(GL_TEXTURE_2D, hosts);
    txf_result result = txfi_gl_take_errors(gl);
    if (result != TXF_OK)
        free_image(gl, number);
    return result;
}

static txf_result show(void *user, uint32_t id, uint32_t number, uint32_t level)
{
    txf_gl *gl = user;
    GLuint hosts = bind_texture(gl, gl->images[number].texture);
    gl->call.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, (GLint)level);
    gl->call.BindTexture(GL_TEXTURE_2D, hosts);
    gl->call.DeleteTextures(1, &gl->views[id].flat);
    gl->views[id] = (txfi_gl_view){.shown = gl->images[number].texture};
    return TXF_OK;
}

static void show_colour(void *user, uint32_t id, const float colour[4])
{
    txf_gl *gl = user;
    txfi_gl_view *view = &gl->views[id];
    txfi_gl_state state = txfi_gl_borrow(gl);
    bool is_new = view->flat == 0;
    if (is_new) {
        txfi_gl_take_errors(gl);
        gl->call.GenTextures(1, &view->flat);
    }
    gl->call.BindTexture(GL_TEXTURE_2D, view->flat);
    if (is_new)
        gl->call.TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA16F, 1, 1);
    gl->call.BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    gl->call.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_FLOAT, colour);
    // One with no storage could never take a colour.
    if (is_new && txfi_gl_take_errors(gl) != TXF_OK) {
        gl->call.DeleteTextures(1, &view->flat);
        view->flat = 0;
    }
    txfi_gl_give_back(gl, &state);
    view->shown = view->flat;
}

const txf_backend_images *txfi_gl_image_calls(void)
{
    static const txf_backend_images calls = {measure, make_block, free_block, make, free_image, show, show_colour};
    return &calls;
}

txf_result txfi_gl_images_init(txf_gl *gl)
{
    if (gl->layout.view_count == 0)
        return TXF_OK;
    gl->images = txfi_allocate_zeroed(&gl->desc.allocator, gl->layout.image_count, sizeof *gl->images);
    gl->views = txfi_allocate_zeroed(&gl->desc.allocator, gl->layout.view_count, sizeof *gl->views);
    return gl->images && gl->views ? TXF_OK : TXF_ERROR_MEMORY;
}

void txfi_gl_images_free(txf_gl *gl)
{
    for (uint32_t id = 0; gl->views && id < gl->layout.view_count; id++)
        if (gl->views[id].flat)
            gl->call.DeleteTextures(1, &gl->views[id].flat);
    txfi_release(&gl->desc.allocator, gl->images);
    txfi_release(&gl->desc.allocator, gl->views);
}

static void copy_levels(const txf_gl *gl, txf_gpu_image_copy copy)
{
    const txfi_gl_image *to = &gl->images[copy.to];
    for (uint32_t i = 0; i < copy.levels; i++)
        gl->call.CopyImageSubData(gl->images[copy.from].texture, GL_TEXTURE_2D, (GLint)(copy.from_level + i), 0, 0, 0,
                                  to->texture, GL_TEXTURE_2D, (GLint)(copy.to_level + i), 0, 0, 0,
                                  (GLsizei)txf_level_size(to->width, copy.to_level + i),
                                  (GLsizei)txf_level_size(to->height, copy.to_level + i), 1);
}

static void upload(const txf_gl *gl, txf_gpu_image_upload part)
{
    const txfi_gl_image *image = &gl->images[part.image];
    txf_pool pool = txf_format_pool(image->format);
    gl->call.BindTexture(GL_TEXTURE_2D, image->texture);
    gl->call.PixelStorei(GL_UNPACK_ROW_LENGTH, (GLint)part.row_texels);
    gl->call.PixelStorei(GL_UNPACK_COMPRESSED_BLOCK_SIZE, (GLint)txf_pool_block_bytes(pool));
    if (pool == TXF_POOL_RGBA8)
        gl->call.TexSubImage2D(GL_TEXTURE_2D, (GLint)part.level, part.x, part.y, part.width, part.height, GL_RGBA,
                               GL_UNSIGNED_BYTE, txfi_gl_offset(part.source));
    else
        gl->call.CompressedTexSubImage2D(
            GL_TEXTURE_2D, (GLint)part.level, part.x, part.y, part.width, part.height, txfi_gl_format(image->format),
            (GLsizei)level_bytes(image->format, part.width, part.height), txfi_gl_offset(part.source));
}

void txfi_gl_images_upload(const txf_gl *gl)
{
    for (uint32_t i = 0; i < gl->plan.image_copy_count; i++)
        copy_levels(gl, gl->plan.image_copies[i]);
    gl->call.BindBuffer(GL_PIXEL_UNPACK_BUFFER, gl->buffers[TXFI_GL_STAGING]);
    gl->call.PixelStorei(GL_UNPACK_COMPRESSED_BLOCK_WIDTH, TXF_BLOCK_SIZE);
    gl->call.PixelStorei(GL_UNPACK_COMPRESSED_BLOCK_HEIGHT, TXF_BLOCK_SIZE);
    for (uint32_t i = 0; i < gl->plan.image_upload_count; i++)
        upload(gl, gl->plan.image_uploads[i]);
}

uint32_t txf_gl_texture(const txf_gl *gl, uint32_t id)
{
    return id < gl->layout.view_count ? gl->views[id].shown : 0;
}
