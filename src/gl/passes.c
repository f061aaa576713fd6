// Carries out a frame's plan from the persistently mapped pixel buffer, and returns its feedback.
#include "gl/backend.h"

#include <string.h>

static GLuint pool_texture(const txf_gl *gl, uint32_t pool)
{
    return gl->pools.textures[txfi_gl_pool_format((txf_pool)pool)];
}

static GLint texels(uint32_t blocks)
{
    return (GLint)(blocks * TXF_BLOCK_SIZE);
}

static void move_pages(const txf_gl *gl)
{
    for (uint32_t i = 0; i < gl->plan.move_count; i++) {
        const txf_gpu_move *move = &gl->plan.moves[i];
        GLuint texture = pool_texture(gl, move->to.pool);
        gl->call.CopyImageSubData(texture, GL_TEXTURE_2D_ARRAY, 0, texels(move->from.x), texels(move->from.y),
                                  move->from.layer, texture, GL_TEXTURE_2D_ARRAY, 0, texels(move->to.x),
                                  texels(move->to.y), move->to.layer, texels(move->width), texels(move->height), 1);
    }
}

// `data` is an offset if a pixel buffer is bound. `*bound` is the pool whose texture is.
static void write_blocks(const txf_gl *gl, txf_gpu_copy copy, const void *data, uint32_t *bound)
{
    if (*bound != copy.to.pool)
        gl->call.BindTexture(GL_TEXTURE_2D_ARRAY, pool_texture(gl, copy.to.pool));
    *bound = copy.to.pool;
    txf_pool pool = (txf_pool)copy.to.pool;
    if (pool == TXF_POOL_RGBA8)
        gl->call.TexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, texels(copy.to.x), texels(copy.to.y), copy.to.layer,
                               texels(copy.width), texels(copy.height), 1, GL_RGBA, GL_UNSIGNED_BYTE, data);
    else
        gl->call.CompressedTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, texels(copy.to.x), texels(copy.to.y), copy.to.layer,
                                         texels(copy.width), texels(copy.height), 1,
                                         txfi_gl_format(txfi_gl_pool_format(pool)),
                                         (GLsizei)(txf_pool_block_bytes(pool) * copy.width * copy.height), data);
}

static void copy_pages(const txf_gl *gl, uint32_t *bound)
{
    const txf_gpu_copy *copies = txf_gpu_listed(gl->staging, gl->plan.page_copies);
    gl->call.BindBuffer(GL_PIXEL_UNPACK_BUFFER, gl->buffers[TXFI_GL_STAGING]);
    for (uint32_t i = 0; i < gl->plan.page_copies.count; i++)
        write_blocks(gl, copies[i], txfi_gl_offset(copies[i].source), bound);
}

static bool lies_beside(txf_gpu_copy left, txf_gpu_copy right)
{
    return right.to.x == left.to.x + left.width && right.to.y == left.to.y && right.to.layer == left.to.layer &&
           right.to.pool == left.to.pool && right.width == left.width && right.height == left.height;
}

// A call costs far more than a base page's bytes, so pages that lie side by side go up as one strip.
static void copy_base_pages(txf_gl *gl, uint32_t *bound)
{
    const txf_gpu_copy *copies = txf_gpu_listed(gl->staging, gl->plan.base_copies);
    gl->call.BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    for (uint32_t first = 0, count = 0; first < gl->plan.base_copies.count; first += count) {
        txf_gpu_copy strip = copies[first];
        size_t page_bytes = (size_t)txf_pool_block_bytes((txf_pool)strip.to.pool) * strip.width * strip.height;
        size_t rows = strip.to.pool == TXF_POOL_RGBA8 ? (size_t)texels(strip.height) : strip.height;
        size_t row_bytes = page_bytes / rows;
        count = 1;
        while (first + count < gl->plan.base_copies.count && (count + 1) * page_bytes <= sizeof gl->strip &&
               lies_beside(copies[first + count - 1], copies[first + count]))
            count++;
        for (size_t row = 0; row < rows; row++)
            for (uint32_t i = 0; i < count; i++)
                memcpy(gl->strip + (row * count + i) * row_bytes,
                       gl->staging + copies[first + i].source + row * row_bytes, row_bytes);
        strip.width = (uint16_t)(strip.width * count);
        write_blocks(gl, strip, gl->strip, bound);
    }
}

static void copy_cells(const txf_gl *gl)
{
    const txf_plan *plan = &gl->plan;
    const uint32_t *indices = txf_gpu_listed(gl->staging, plan->cell_indices);
    gl->call.BindBuffer(GL_COPY_READ_BUFFER, gl->buffers[TXFI_GL_STAGING]);
    gl->call.BindBuffer(GL_COPY_WRITE_BUFFER, gl->buffers[TXFI_GL_TABLES]);
    for (uint32_t i = 0, run = 0; i < plan->cells.count; i += run) {
        run = txf_gpu_cell_run(indices + i, plan->cells.count - i);
        gl->call.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER,
                                   plan->cells.offset + (GLintptr)i * TXF_CELL_BYTES,
                                   (GLintptr)indices[i] * TXF_CELL_BYTES, (GLsizeiptr)run * TXF_CELL_BYTES);
    }
}

void txf_gl_upload(txf_gl *gl)
{
    if (gl->plan.frame == 0)
        return;
    txfi_gl_state state = txfi_gl_borrow(gl);
    gl->call.BindBuffer(GL_COPY_WRITE_BUFFER, gl->buffers[TXFI_GL_PARAMS]);
    gl->call.BufferSubData(GL_COPY_WRITE_BUFFER, 0, sizeof gl->plan.params, &gl->plan.params);
    move_pages(gl);
    uint32_t bound = TXF_NONE;
    copy_base_pages(gl, &bound);
    copy_pages(gl, &bound);
    copy_cells(gl);
    txfi_gl_images_upload(gl);
    txfi_gl_give_back(gl, &state);
}

void txf_gl_return_feedback(txf_gl *gl)
{
    if (gl->plan.frame == 0)
        return;
    // The set is copied now, or else the next frame's shaders go on with it.
    gl->call.MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT);
    if (gl->plan.readback == TXF_NONE)
        return;
    txfi_gl_state state = txfi_gl_borrow(gl);
    GLsizeiptr bytes = txf_gpu_feedback_bytes(&gl->layout);
    gl->call.BindBuffer(GL_COPY_READ_BUFFER, gl->buffers[TXFI_GL_FEEDBACK]);
    gl->call.BindBuffer(GL_COPY_WRITE_BUFFER, gl->buffers[TXFI_GL_READBACKS]);
    gl->call.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, gl->plan.readback * bytes, bytes);
    txfi_gl_fill(gl, TXFI_GL_FEEDBACK, 0, bytes, UINT32_MAX);
    txfi_gl_give_back(gl, &state);
}
