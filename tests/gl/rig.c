#include "gl/rig.h"

#include "support/test.h"

void gl_rig_open(gl_rig *rig, txf_gl_desc gl, txf_streamer_desc streamer)
{
    assert_true(gl_context_open(&rig->context, gl, true));
    streamer.struct_size = sizeof streamer;
    streamer.backend = txf_gl_backend(rig->context.backend);
    streamer.threads = TXF_NONE;
    assert_int_equal(txf_streamer_create(&streamer, &rig->streamer), TXF_OK);
}

void gl_rig_close(gl_rig *rig)
{
    assert_true(gl_frames_finish(&rig->context));
    txf_streamer_destroy(rig->streamer);
    gl_context_close(&rig->context);
    assert_int_equal(rig->context.errors, 0);
}

void gl_rig_begin(gl_rig *rig)
{
    txf_frame frame = {.time_ns = (rig->context.index + 1) * 16000000};
    assert_true(gl_frame_begin(&rig->context, &frame));
    assert_int_equal(txf_streamer_update(rig->streamer, &frame), TXF_OK);
    txf_gl_upload(rig->context.backend);
    txf_gl_bind(rig->context.backend);
}

void gl_rig_end(gl_rig *rig)
{
    txf_gl_return_feedback(rig->context.backend);
    gl_frame_end(&rig->context);
    while (txf_streamer_work(rig->streamer))
        continue;
}
