// `flight`, in terrain.c. Metres; x is east, y is south and z is up.
layout(push_constant) uniform Flight {
    vec3 eye;
    float heading;
    vec2 focal;
    float tilt;
    float land_metres;
    uint cells;
    uint texture_id;
    uint swap_red;
} flight;
