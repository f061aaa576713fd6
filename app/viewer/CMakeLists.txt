# What keys and pointer do, and what a window says. It needs no window.
add_library(texflow-viewer STATIC gaze.c hud.c keys.c launch.c marks.c motion.c pointer.c readout.c viewer.c)
target_link_libraries(texflow-viewer PUBLIC texflow-wall texflow-overlay PRIVATE Threads::Threads)
