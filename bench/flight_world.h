// The flight's scene, its camera paths, and the slow store that makes its tiles.
#ifndef FLIGHT_WORLD_H
#define FLIGHT_WORLD_H

#include <texflow/survey.h>

// Each cell of the ground has a floor and an upright panel, and each of those has a texture of its own.
enum { WORLD_COLUMNS = 64, WORLD_ROWS = 32, WORLD_QUADS = 2 * WORLD_COLUMNS * WORLD_ROWS, WORLD_SIDE = 2048 };
// The survey sees a quad as this many patches, each with its own sphere and UV rectangle.
enum { WORLD_CUTS = 4, WORLD_PATCHES = WORLD_QUADS * WORLD_CUTS * WORLD_CUTS };
// A set of pages has a bit for each, in this many words for a texture.
enum { WORLD_PAGE_WORDS = 17 };
enum { WORLD_FRAME_NS = 16666667, WORLD_LEAST_LATENCY = 2, WORLD_MOST_LATENCY = 5 };

// As large as BC7, and much quicker for a CPU device to sample.
#define WORLD_FORMAT TXF_FORMAT_BC3_SRGB
#define WORLD_CELL 4.0F // Metres, which is also a quad's side.

// As flight.vert reads it.
typedef struct world_quad {
    float corner[3];
    uint32_t id;
    float across[4], down[4];
} world_quad;

typedef struct world_patch {
    float centre[3], radius, density;
    uint32_t material; // One more than its quad.
    txf_uv_rect rect;
} world_patch;

typedef struct world {
    world_quad quads[WORLD_QUADS];
    world_patch patches[WORLD_PATCHES];
} world;

void world_build(world *scene);
txf_drawables world_drawables(const world *scene);
// Lists the quads that may be in view, and returns their number.
uint32_t world_cull(const world *scene, const txf_view *view, world_quad *out);
// Of all its textures, with their levels.
double world_bytes(void);

typedef enum world_path { WORLD_STRAIGHT, WORLD_ERRATIC, WORLD_CUT, WORLD_PATHS } world_path;

// A path has frames 0 to `moves`. Within a shot the camera moves smoothly, and between shots it cuts.
uint32_t world_shot(world_path path, uint32_t frame, uint32_t moves);
// It has no size in pixels yet.
txf_view world_view(world_path path, uint32_t frame, uint32_t moves);

// Its clock counts frames, so that no result depends on the machine's speed.
typedef struct world_store {
    txf_source source; // A texture's key is its quad.
    bool instant;
    uint64_t frame;
    uint64_t due[4 * WORLD_MOST_LATENCY]; // Frames, at their remainders. A load's state points to one.
    uint64_t loaded_bytes, reloaded_bytes;
    uint32_t loaded[WORLD_QUADS][WORLD_PAGE_WORDS];
} world_store;

void world_store_init(world_store *store, bool instant);

#endif
