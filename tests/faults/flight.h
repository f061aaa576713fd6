// A host that never stops: a camera flies at random over textures of both kinds, which come and go, in tiny pools.
// Now and then it rests, and then looks at nothing.
#ifndef FLIGHT_H
#define FLIGHT_H

#include "levels/gallery.h"

#include <texflow/survey.h>

enum { FLIGHT_PLACES = 36, FLIGHT_PICTURES = 256, FLIGHT_REPLACEMENTS = 4, FLIGHT_FADE_MS = 100, FLIGHT_LOADS = 12 };

typedef enum flight_phase {
    FLIGHT_MOVING,
    FLIGHT_SETTLING, // The camera has stopped, and every source is mended.
    FLIGHT_STILL,    // All work has ended.
    FLIGHT_LEAVING,  // Nothing is in view, and wants lapse.
    FLIGHT_DARK,
} flight_phase;

typedef struct exhibit {
    picture *of;                         // NULL if the place is empty.
    picture *shown[FLIGHT_REPLACEMENTS]; // All that it has had. Their pages may still show.
    uint32_t shown_count;
    txf_texture_desc desc;
    bool surveyed; // Otherwise shaders ask for it.
    bool has_base;
    uint64_t changed_ns;
} exhibit;

typedef struct sighting {
    uint64_t key, first, last; // A page, and the frames for which it has been in view.
} sighting;

typedef struct flight {
    gallery *g;
    txf_survey *survey;
    uint64_t random, frames;
    flight_phase phase;
    uint32_t phase_frames, idle_frames;
    txf_view view;
    float velocity[3];
    exhibit places[FLIGHT_PLACES];
    uint64_t free_from[FLIGHT_PICTURES]; // The frame from which a picture may be used again.
    uint32_t next_picture, contents;
    uint32_t breakages; // Each may be reported once.
    sighting sightings[4096];
    uint64_t added, rests, first_ns;
} flight;

// With `near_limits`, the frame index, the clock, the generations and the streamer's own counters are about to wrap.
// Nothing else depends on it.
flight *flight_create(uint64_t seed, bool near_limits);
// Does what the host does before a frame. Then call gallery_frames.
void flight_prepare(flight *f);
// Removes every texture, and checks that they leave nothing behind.
void flight_destroy(flight *f);

#endif
