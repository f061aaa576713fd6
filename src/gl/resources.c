// The memory that a streamer asks for: buffers and pool textures.
#include "gl/backend.h"

#include "base/numbers.h"

// From EXT_texture_sRGB, which glcorearb.h leaves out.
enum { SRGB_ALPHA_DXT1 = 0x8C4D, SRGB_ALPHA_DXT3, SRGB_ALPHA_DXT5 };

GLenum txfi_gl_format(txf_format format)
{
    static const GLenum formats[TXF_FORMAT_COUNT] = {
        [TXF_FORMAT_BC7_SRGB] = GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM,
        [TXF_FORMAT_BC7] = GL_COMPRESSED_RGBA_BPTC_UNORM,
        [TXF_FORMAT_BC4] = GL_COMPRESSED_RED_RGTC1,
        [TXF_FORMAT_BC5] = GL_COMPRESSED_RG_RGTC2,
        [TXF_FORMAT_RGBA8_SRGB] = GL_SRGB8_ALPHA8,
        [TXF_FORMAT_RGBA8] = GL_RGBA8,
        [TXF_FORMAT_BC1_SRGB] = SRGB_ALPHA_DXT1,
        [TXF_FORMAT_BC1] = GL_COMPRESSED_RGBA_S3TC_DXT1_EXT,
        [TXF_FORMAT_BC2_SRGB] = SRGB_ALPHA_DXT3,
        [TXF_FORMAT_BC2] = GL_COMPRESSED_RGBA_S3TC_DXT3_EXT,
        [TXF_FORMAT_BC3_SRGB] = SRGB_ALPHA_DXT5,
        [TXF_FORMAT_BC3] = GL_COMPRESSED_RGBA_S3TC_DXT5_EXT,
        [TXF_FORMAT_BC4_SIGNED] = GL_COMPRESSED_SIGNED_RED_RGTC1,
        [TXF_FORMAT_BC5_SIGNED] = GL_COMPRESSED_SIGNED_RG_RGTC2,
        [TXF_FORMAT_BC6H] = GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT,
        [TXF_FORMAT_BC6H_SIGNED] = GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT,
    };
    return formats[format];
}

txf_format txfi_gl_pool_format(txf_pool pool)
{
    txf_format format = 0;
    while (txf_format_pool(format) != pool)
        format++;
    return format;
}

static GLsizeiptr buffer_bytes(const txf_gpu_layout *layout, txfi_gl_buffer buffer)
{
    switch (buffer) {
    case TXFI_GL_PARAMS: return sizeof(txf_gpu_params);
    case TXFI_GL_TABLES: return ((GLsizeiptr)layout->texture_cells + layout->page_cells) * TXF_CELL_BYTES;
    case TXFI_GL_FEEDBACK: return txf_gpu_feedback_bytes(layout);
    case TXFI_GL_STAGING: return layout->staging_bytes;
    default: return (GLsizeiptr)txf_gpu_feedback_bytes(layout) * layout->readbacks;
    }
}

// OpenGL does not say what a driver adds in padding.
static uint64_t measure(void *user, const txf_gpu_layout *layout)
{
    (void)user;
    uint64_t bytes = 0;
    for (txfi_gl_buffer buffer = 0; buffer < TXFI_GL_BUFFER_COUNT; buffer++)
        bytes += (uint64_t)buffer_bytes(layout, buffer);
    for (txf_pool pool = 0; pool < TXF_POOL_COUNT; pool++) {
        txf_pool_extent extent = layout->pools[pool];
        bytes += (uint64_t)txf_format_bytes(txfi_gl_pool_format(pool), extent.width, extent.height) * extent.layers;
    }
    return bytes;
}

void txfi_gl_fill(const txf_gl *gl, txfi_gl_buffer buffer, GLintptr offset, GLsizeiptr size, uint32_t word)
{
    gl->call.BindBuffer(GL_COPY_WRITE_BUFFER, gl->buffers[buffer]);
    gl->call.ClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, offset, size, GL_RED_INTEGER, GL_UNSIGNED_INT, &word);
}

// Returns its mapping, if it has one.
static void *create_buffer(txf_gl *gl, txfi_gl_buffer buffer)
{
    // Drivers give cached memory to a buffer that the host may read.
    GLbitfield mapping = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    bool mapped = buffer == TXFI_GL_STAGING || buffer == TXFI_GL_READBACKS;
    GLbitfield unmapped = buffer == TXFI_GL_PARAMS ? GL_DYNAMIC_STORAGE_BIT : 0;
    GLsizeiptr bytes = buffer_bytes(&gl->layout, buffer);
    gl->call.GenBuffers(1, &gl->buffers[buffer]);
    gl->call.BindBuffer(GL_COPY_WRITE_BUFFER, gl->buffers[buffer]);
    gl->call.BufferStorage(GL_COPY_WRITE_BUFFER, bytes, NULL, mapped ? mapping | GL_CLIENT_STORAGE_BIT : unmapped);
    return mapped ? gl->call.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, bytes, mapping) : NULL;
}

static txfi_gl_pools create_pools(const txf_gl *gl, const txf_gpu_layout *layout)
{
    txfi_gl_pools pools = {0};
    for (txf_format format = 0; format < TXF_FORMAT_COUNT; format++) {
        txf_pool_extent extent = layout->pools[txf_format_pool(format)];
        txf_format stored = txfi_gl_pool_format(txf_format_pool(format));
        if (extent.layers == 0)
            continue;
        gl->call.GenTextures(1, &pools.textures[format]);
        if (format != stored)
            gl->call.TextureView(pools.textures[format], GL_TEXTURE_2D_ARRAY, pools.textures[stored],
                                 txfi_gl_format(format), 0, 1, 0, extent.layers);
        gl->call.BindTexture(GL_TEXTURE_2D_ARRAY, pools.textures[format]);
        if (format == stored)
            gl->call.TexStorage3D(GL_TEXTURE_2D_ARRAY, 1, txfi_gl_format(format), (GLsizei)extent.width,
                                  (GLsizei)extent.height, (GLsizei)extent.layers);
        gl->call.TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        gl->call.TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        gl->call.TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    }
    return pools;
}

static void release(void *user)
{
    txf_gl *gl = user;
    txfi_gl_images_free(gl);
    gl->call.DeleteTextures(TXF_FORMAT_COUNT, gl->pools.textures);
    gl->call.DeleteBuffers(TXFI_GL_BUFFER_COUNT, gl->buffers);
    *gl = (txf_gl){.desc = gl->desc, .call = gl->call, .limits = gl->limits};
}

static txf_result allocate(void *user, const txf_gpu_layout *layout, txf_gpu_mapping *mapping)
{
    txf_gl *gl = user;
    if (gl->staging)
        return TXF_ERROR_ARGUMENT;
    txfi_gl_state state = txfi_gl_borrow(gl);
    txfi_gl_take_errors(gl);
    gl->layout = *layout;
    void *mapped[TXFI_GL_BUFFER_COUNT];
    for (txfi_gl_buffer buffer = 0; buffer < TXFI_GL_BUFFER_COUNT; buffer++)
        mapped[buffer] = create_buffer(gl, buffer);
    GLsizeiptr texture_bytes = (GLsizeiptr)layout->texture_cells * TXF_CELL_BYTES;
    txfi_gl_fill(gl, TXFI_GL_TABLES, 0, texture_bytes, 0);
    txfi_gl_fill(gl, TXFI_GL_TABLES, texture_bytes, (GLsizeiptr)layout->page_cells * TXF_CELL_BYTES, UINT32_MAX);
    txfi_gl_fill(gl, TXFI_GL_FEEDBACK, 0, txf_gpu_feedback_bytes(layout), UINT32_MAX);
    gl->pools = create_pools(gl, layout);
    txf_result result = txfi_gl_take_errors(gl);
    txfi_gl_give_back(gl, &state);
    if (result == TXF_OK)
        result = txfi_gl_images_init(gl);
    if (result != TXF_OK) {
        release(gl);
        return result;
    }
    gl->staging = mapping->staging = mapped[TXFI_GL_STAGING];
    mapping->readbacks = mapped[TXFI_GL_READBACKS];
    return TXF_OK;
}

// The driver keeps the old textures for the frames in flight.
static txf_result resize(void *user, const txf_gpu_layout *layout)
{
    txf_gl *gl = user;
    txfi_gl_state state = txfi_gl_borrow(gl);
    txfi_gl_take_errors(gl);
    txfi_gl_pools pools = create_pools(gl, layout);
    txf_result result = txfi_gl_take_errors(gl);
    txfi_gl_give_back(gl, &state);
    for (txf_pool pool = 0; pool < TXF_POOL_COUNT && result == TXF_OK; pool++) {
        txf_pool_extent old = gl->layout.pools[pool];
        txf_pool_extent extent = layout->pools[pool];
        txf_format format = txfi_gl_pool_format(pool);
        if (old.layers > 0)
            gl->call.CopyImageSubData(gl->pools.textures[format], GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0,
                                      pools.textures[format], GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, (GLsizei)extent.width,
                                      (GLsizei)TXFI_MIN(old.height, extent.height),
                                      (GLsizei)TXFI_MIN(old.layers, extent.layers));
    }
    gl->call.DeleteTextures(TXF_FORMAT_COUNT, result == TXF_OK ? gl->pools.textures : pools.textures);
    if (result == TXF_OK) {
        gl->pools = pools;
        gl->layout = *layout;
    }
    return result;
}

static void submit(void *user, const txf_plan *plan)
{
    txf_gl *gl = user;
    gl->plan = *plan;
}

txf_backend txf_gl_backend(txf_gl *gl)
{
    return (txf_backend){
        .measure = measure,
        .allocate = allocate,
        .resize = resize,
        .submit = submit,
        .release = release,
        .user = gl,
        .limits = gl->limits,
        .images = txfi_gl_image_calls(),
    };
}

void txf_gl_bind(const txf_gl *gl)
{
    const uint32_t *bindings = gl->desc.bindings;
    GLsizeiptr texture_bytes = (GLsizeiptr)gl->layout.texture_cells * TXF_CELL_BYTES;
    const struct {
        txfi_gl_buffer buffer;
        GLintptr offset;
        GLsizeiptr size;
    } ranges[TXF_BINDING_POOLS] = {
        [TXF_BINDING_PARAMS] = {TXFI_GL_PARAMS, 0, sizeof(txf_gpu_params)},
        [TXF_BINDING_TEXTURES] = {TXFI_GL_TABLES, 0, texture_bytes},
        [TXF_BINDING_PAGES] = {TXFI_GL_TABLES, texture_bytes, (GLsizeiptr)gl->layout.page_cells * TXF_CELL_BYTES},
        [TXF_BINDING_FEEDBACK] = {TXFI_GL_FEEDBACK, 0, txf_gpu_feedback_bytes(&gl->layout)},
    };
    for (size_t i = 0; i < TXFI_COUNT(ranges); i++)
        gl->call.BindBuffersRange(i == TXF_BINDING_PARAMS ? GL_UNIFORM_BUFFER : GL_SHADER_STORAGE_BUFFER, bindings[i],
                                  1, &gl->buffers[ranges[i].buffer], &ranges[i].offset, &ranges[i].size);
    gl->call.BindTextures(bindings[TXF_BINDING_POOLS], TXF_FORMAT_COUNT, gl->pools.textures);
    gl->call.BindSamplers(bindings[TXF_BINDING_POOLS], TXF_FORMAT_COUNT, NULL);
}
