pkg_check_modules(CGLM REQUIRED cglm) # Only its headers are used.

add_library(texflow-stage STATIC fly.c headless.c needs.c pilot.c stage.c watched.c)
target_include_directories(texflow-stage SYSTEM PUBLIC ${CGLM_INCLUDE_DIRS})
target_link_libraries(texflow-stage PUBLIC texflow-wall Threads::Threads m)
