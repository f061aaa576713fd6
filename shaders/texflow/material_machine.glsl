// The interpreter, for material.glsl. The library writes its code (src/material/gpu), so no operand is checked here.
// Everything is a loop with one copy of its body: CPU drivers take minutes to compile unrolled networks.

TXFI_STATIC vec4 txfi_r0, txfi_r1, txfi_r2, txfi_r3;
TXFI_STATIC vec4 txfi_o0, txfi_o1, txfi_o2, txfi_o3;
// An array with a variable index lives in slow memory on most GPUs, so usual programs never come here.
TXFI_STATIC vec4 txfi_far[uint(TXF_MATERIAL_REGISTERS) - TXFI_NEAR_REGISTERS + 1U];

vec4 txfi_get_near(uint r)
{
    return r < 2U ? (r == 0U ? txfi_r0 : txfi_r1) : (r == 2U ? txfi_r2 : txfi_r3);
}

vec4 txfi_get(uint r)
{
    if (r >= TXFI_NEAR_REGISTERS)
        return txfi_far[r - TXFI_NEAR_REGISTERS];
    return txfi_get_near(r);
}

void txfi_set(uint r, vec4 value)
{
    txfi_r0 = r == 0U ? value : txfi_r0;
    txfi_r1 = r == 1U ? value : txfi_r1;
    txfi_r2 = r == 2U ? value : txfi_r2;
    txfi_r3 = r == 3U ? value : txfi_r3;
    if (r >= TXFI_NEAR_REGISTERS)
        txfi_far[r - TXFI_NEAR_REGISTERS] = value;
}

bvec4 txfi_lane_bits(uint bits)
{
    return notEqual(TXFI_AS(uvec4, bits) & uvec4(1U, 2U, 4U, 8U), TXFI_AS(uvec4, 0U));
}

float txfi_lane(vec4 value, uint lane)
{
    return (lane & 2U) == 0U ? ((lane & 1U) == 0U ? value.x : value.y) : ((lane & 1U) == 0U ? value.z : value.w);
}

vec4 txfi_end(vec4 sum, uint ending)
{
    sum = (ending & (TXFI_ENDS_IN_RELU | TXFI_ENDS_IN_CLAMP)) != 0U ? max(sum, 0.0) : sum;
    return (ending & TXFI_ENDS_IN_CLAMP) != 0U ? min(sum, 1.0) : sum;
}

// The whole seconds, and a fraction below 1.
vec2 txfi_split_time(vec2 time)
{
    float fraction = fract(time.x) + fract(time.y);
    return vec2(floor(time.x) + floor(time.y) + floor(fraction), fract(fraction));
}

// In integers, which are exact however long the clock has run.
uint txfi_frame(uint frames_and_rate, vec2 time)
{
    uint frames = frames_and_rate & 0xffffU;
    uint rate = frames_and_rate >> 16U;
    vec2 split = txfi_split_time(time);
    uint seconds = uint(abs(split.x)) % frames;
    seconds = split.x < 0.0 ? frames - seconds : seconds;
    return (seconds * rate + uint(split.y * float(rate))) % frames;
}

bool txfi_samples(uvec4 instruction)
{
    return (instruction.x & 255U) - TXFI_DO_SAMPLE <= TXFI_DO_PLANES - TXFI_DO_SAMPLE;
}

uint txfi_image_cell(uvec4 instruction, vec2 time)
{
    if ((instruction.x & 255U) == TXFI_DO_SAMPLE && instruction.z != 0U)
        return instruction.y + TXFI_IMAGE_CELLS * txfi_frame(instruction.z, time);
    return instruction.y;
}

void txfi_add_to_near(inout uint cell, float value)
{
    txfi_r0 += txfi_floats(cell) * value;
    txfi_r1 += txfi_floats(cell + 1U) * value;
    txfi_r2 += txfi_floats(cell + 2U) * value;
    txfi_r3 += txfi_floats(cell + 3U) * value;
    cell += 4U;
}

void txfi_add_to_surface(inout uint cell, float value)
{
    txfi_o0 += txfi_floats(cell) * value;
    txfi_o1 += txfi_floats(cell + 1U) * value;
    txfi_o2 += txfi_floats(cell + 2U) * value;
    cell += 3U;
}

void txfi_add_column(inout uint cell, uint targets, float value)
{
    if ((targets & TXFI_TO_NEAR) != 0U)
        txfi_add_to_near(cell, value);
    if ((targets & TXFI_TO_SURFACE) != 0U)
        txfi_add_to_surface(cell, value);
    if ((targets & TXFI_TO_EMISSIVE) != 0U)
        txfi_o3 += txfi_floats(cell++) * value;
}

void txfi_add_pair(inout uint cell, vec2 values)
{
    txfi_add_to_near(cell, values.x);
    txfi_add_to_surface(cell, values.x);
    txfi_add_to_near(cell, values.y);
    txfi_add_to_surface(cell, values.y);
}

// Loads in one branch are in flight together, so the shapes that the encoders make have branches of their own.
void txfi_add_lanes(inout uint cell, uint targets, vec4 values, uint count)
{
    if (targets == TXFI_TO_SURFACE) {
        txfi_add_to_surface(cell, values.x);
        txfi_add_to_surface(cell, values.y);
        txfi_add_to_surface(cell, values.z);
        txfi_add_to_surface(cell, values.w);
        return;
    }
    if (targets == (TXFI_TO_NEAR | TXFI_TO_SURFACE) && count == 4U) {
        txfi_add_pair(cell, values.xy);
        txfi_add_pair(cell, values.zw);
        return;
    }
    if (targets == (TXFI_TO_NEAR | TXFI_TO_SURFACE) && count == 2U) {
        txfi_add_pair(cell, values.xy);
        return;
    }
    for (; count > 0U; count--) {
        txfi_add_column(cell, targets, values.x);
        values.xyz = values.yzw;
    }
}

// Both instructions that sample, so that the sampler's code is there once.
void txfi_do_sample(uvec4 instruction, bool whole, uint to, uint mode, uint plane_count, txf_point at)
{
    uint cell = txfi_image_cell(instruction, at.time);
    uvec4 planes = txfi_cells[cell];
    txfi_image image = txfi_image_at(planes.z, txfi_floats(cell + 1U), mode, at);
    uint weights = instruction.z;
    if (!whole) {
        if ((to & TXFI_TO_NEAR) != 0U)
            txfi_r0 = txfi_r1 = txfi_r2 = txfi_r3 = TXFI_AS(vec4, 0.0);
        txfi_add_column(weights, to, 1.0);
    }
    for (uint number = 0U; number < plane_count; number++) {
        bool tapped = (instruction.w >> number & 1U) != 0U;
        uvec4 plane = txfi_cells[planes.x + number];
        txfi_taps taps = txfi_sample_plane(image, plane, tapped);
        if (whole) {
            txfi_set(to, TXFI_SELECT(vec4(0.0, 0.0, 0.0, 1.0), taps.first, txfi_lane_bits((1U << plane.z) - 1U)));
            break;
        }
        image.id += image.id != TXFI_IN_TABLE ? 1U : 0U;
        // A tapped plane gives four lanes for each component, and any other gives its components at once.
        for (uint left = tapped ? plane.z : 1U;; left--) {
            vec4 lanes = tapped ? vec4(taps.first.x, taps.second.x, taps.third.x, taps.fourth.x) : taps.first;
            txfi_add_lanes(weights, to, lanes, tapped ? 4U : plane.z);
            if (left <= 1U)
                break;
            taps.first.xyz = taps.first.yzw;
            taps.second.xyz = taps.second.yzw;
            taps.third.xyz = taps.third.yzw;
            taps.fourth.xyz = taps.fourth.yzw;
        }
    }
}

// Adds the four columns from `cell` on, each times a lane.
vec4 txfi_add_columns(vec4 sum, uint cell, vec4 lanes)
{
    return sum + txfi_floats(cell) * lanes.x + txfi_floats(cell + 1U) * lanes.y + txfi_floats(cell + 2U) * lanes.z +
           txfi_floats(cell + 3U) * lanes.w;
}

// Hidden units are made and used up four at a time, so a layer of any width needs no array.
void txfi_do_network(uvec4 instruction, uint inputs, uint outputs, uint ending)
{
    uint cell = instruction.y;
    vec4 sum0 = txfi_floats(cell);
    vec4 sum1 = outputs > 1U ? txfi_floats(cell + 1U) : txfi_r1;
    vec4 sum2 = outputs > 2U ? txfi_floats(cell + 2U) : txfi_r2;
    vec4 sum3 = outputs > 3U ? txfi_floats(cell + 3U) : txfi_r3;
    cell += outputs;
    for (uint group = 0U; group < instruction.z + instruction.w; group++) {
        vec4 units;
        if (group < instruction.z) {
            units = txfi_add_columns(txfi_floats(cell), cell + 1U, txfi_r0);
            if (inputs > 1U) {
                units = txfi_add_columns(units, cell + 5U, txfi_r1);
                if (inputs > 2U)
                    units = txfi_add_columns(units, cell + 9U, txfi_r2);
                if (inputs > 3U)
                    units = txfi_add_columns(units, cell + 13U, txfi_r3);
            }
            units = max(units, 0.0);
            cell += 1U + 4U * inputs;
        } else {
            units = txfi_get_near(group - instruction.z);
        }
        sum0 = txfi_add_columns(sum0, cell, units);
        if (outputs > 1U) {
            sum1 = txfi_add_columns(sum1, cell + 4U, units);
            if (outputs > 2U)
                sum2 = txfi_add_columns(sum2, cell + 8U, units);
            if (outputs > 3U)
                sum3 = txfi_add_columns(sum3, cell + 12U, units);
        }
        cell += 4U * outputs;
    }
    txfi_r0 = txfi_end(sum0, ending);
    if (outputs > 1U) {
        txfi_r1 = txfi_end(sum1, ending);
        txfi_r2 = txfi_end(sum2, outputs > 2U ? ending : 0U);
        txfi_r3 = txfi_end(sum3, outputs > 3U ? ending : 0U);
    }
}

void txfi_do_layer(uvec4 instruction, uint to, uint from, uint flags)
{
    uint cell = instruction.y;
    for (uint r = to; r < to + instruction.w; r++) {
        vec4 sum = (flags & TXFI_LAYER_ADDS) != 0U ? txfi_get(r) : txfi_floats(cell);
        cell++;
        for (uint i = 0U; i < instruction.z; i++, cell += 4U)
            sum = txfi_add_columns(sum, cell, txfi_get(from + i));
        txfi_set(r, txfi_end(sum, flags));
    }
}

// The cell and the place in it are kept apart, so the finest octave is as exact as the first.
float txfi_noise(uint seed, uint octaves, uint size_log2, txf_point at)
{
    bool tiles = size_log2 != 0U;
    float size = exp2(float(size_log2));
    float shown = tiles ? float(size_log2) - 3.0 - txfi_point_lod(at, vec2(size, size), 0.0) : 64.0;
    vec2 place = 8.0 * (tiles ? fract(at.uv) : at.uv);
    uvec2 cell = uvec2(0U, 0U);
    uint wrap = tiles ? 7U : 0xffffffffU;
    uint salt = seed * 0x9e3779b1U;
    float amplitude = 0.5;
    float sum = 0.0;
    for (uint octave = 0U; octave < octaves; octave++) {
        vec2 whole = floor(place);
        place -= whole;
        cell = 2U * cell + uvec2(ivec2(whole));
        uvec4 corners = (cell.xxyy + uvec4(0U, 1U, 0U, 1U) & wrap) * uvec4(0x27d4eb2dU, 0x27d4eb2dU, 0x165667b1U, 0x165667b1U);
        uvec4 hash = corners.xyxy ^ corners.zzww ^ salt;
        hash = (hash ^ hash >> 15U) * 0x2c1b3c6dU;
        hash = (hash ^ hash >> 12U) * 0x297a2d39U;
        vec4 values = vec4(hash ^ hash >> 15U);
        vec2 weights = place * place * (3.0 - 2.0 * place);
        vec2 rows = mix(values.xz, values.yw, weights.x);
        sum += amplitude * mix(0.5, mix(rows.x, rows.y, weights.y) * (1.0 / 4294967296.0), clamp(shown, 0.0, 1.0));
        place *= 2.0;
        salt += tiles ? 0x9e3779b1U : 0U;
        wrap = 2U * wrap + 1U;
        amplitude *= 0.5;
        shown -= 1.0;
    }
    return sum;
}

vec4 txfi_remap(vec4 value, uint srgb_lanes, uint flipped_lanes)
{
    vec4 curve = pow(max((value + 0.055) * (1.0 / 1.055), 1e-9), TXFI_AS(vec4, 2.4));
    vec4 light = TXFI_SELECT(curve, value * (1.0 / 12.92), lessThanEqual(value, TXFI_AS(vec4, 0.04045)));
    value = TXFI_SELECT(value, light, txfi_lane_bits(srgb_lanes));
    return TXFI_SELECT(value, 1.0 - value, txfi_lane_bits(flipped_lanes));
}

// The masks' low four bits are this output's.
vec4 txfi_convert(vec4 value, uint clamped, uint converted)
{
    if ((clamped & 15U) != 0U)
        value = TXFI_SELECT(value, clamp(value, 0.0, 1.0), txfi_lane_bits(clamped));
    if ((converted & 0xf000fU) != 0U)
        value = txfi_remap(value, converted, converted >> 16U);
    return value;
}

void txfi_do_finish(uvec4 instruction, uint targets, uint groups)
{
    uint cell = instruction.y;
    for (uint group = 0U; group < groups; group++) {
        vec4 units = max(txfi_get_near(group), 0.0);
        if ((targets & TXFI_TO_SURFACE) != 0U) {
            txfi_o0 = txfi_add_columns(txfi_o0, cell, units);
            txfi_o1 = txfi_add_columns(txfi_o1, cell + 4U, units);
            txfi_o2 = txfi_add_columns(txfi_o2, cell + 8U, units);
            cell += 12U;
        }
        if ((targets & TXFI_TO_EMISSIVE) != 0U) {
            txfi_o3 = txfi_add_columns(txfi_o3, cell, units);
            cell += 4U;
        }
    }
    txfi_o0 = txfi_convert(txfi_o0, instruction.z, instruction.w);
    txfi_o1 = txfi_convert(txfi_o1, instruction.z >> 4U, instruction.w >> 4U);
    txfi_o2 = txfi_convert(txfi_o2, instruction.z >> 8U, instruction.w >> 8U);
    txfi_o3 = txfi_convert(txfi_o3, instruction.z >> 12U, instruction.w >> 12U);
}

// The operations that make one register from at most two.
vec4 txfi_do_simple(uvec4 instruction, uint op, vec4 a, uint b, txf_point at)
{
    if (op == TXFI_DO_REMAP)
        return txfi_remap(a, instruction.y, instruction.z);
    if (op == TXFI_DO_CONSTANT)
        return txfi_floats(instruction.y);
    if (op == TXFI_DO_NOISE) {
        float noise = txfi_noise(instruction.y, instruction.z, instruction.w, at);
        return vec4(noise, noise, noise, 1.0);
    }
    if (op == TXFI_DO_FRAME)
        return vec4(float(txfi_frame(instruction.z, at.time)), 0.0, 0.0, 1.0);
    if (op == TXFI_DO_MOVE)
        return a;
    vec4 second = txfi_get(b);
    if (op == TXFI_DO_COMPOSITE)
        return vec4(a.xyz * a.w, a.w) + second * (1.0 - a.w);
    float weight = txfi_split_time(at.time).y;
    return a * (1.0 - weight) + second * weight;
}

void txfi_do_output(uint to, vec4 value, uint lanes)
{
    value = vec4(txfi_lane(value, lanes), txfi_lane(value, lanes >> 8U), txfi_lane(value, lanes >> 16U),
                 txfi_lane(value, lanes >> 24U));
    bvec4 taken = equal(TXFI_AS(uvec4, lanes) & (TXFI_LANE_KEPT * uvec4(1U, 0x100U, 0x10000U, 0x1000000U)), TXFI_AS(uvec4, 0U));
    if (to == 0U)
        txfi_o0 = TXFI_SELECT(txfi_o0, value, taken);
    else if (to == 1U)
        txfi_o1 = TXFI_SELECT(txfi_o1, value, taken);
    else if (to == 2U)
        txfi_o2 = TXFI_SELECT(txfi_o2, value, taken);
    else
        txfi_o3 = TXFI_SELECT(txfi_o3, value, taken);
}

txf_channels txfi_run(uint code, txf_point at)
{
    txfi_o0 = txfi_o2 = txfi_o3 = TXFI_AS(vec4, 1.0);
    txfi_o1 = TXFI_SELECT(txfi_o0, TXFI_AS(vec4, 0.5), txfi_lane_bits(TXFI_HALF_LANES >> 4U));
    txfi_r0 = txfi_r1 = txfi_r2 = txfi_r3 = TXFI_AS(vec4, 0.0);
    for (uvec4 instruction = txfi_cells[code]; instruction.x != TXFI_DO_STOP; instruction = txfi_cells[++code]) {
        uint op = instruction.x & 255U;
        uint to = instruction.x >> 8U & 255U;
        uint a = instruction.x >> 16U & 255U;
        uint b = instruction.x >> 24U;
        if (txfi_samples(instruction)) {
            txfi_do_sample(instruction, op == TXFI_DO_SAMPLE, to, a, b, at);
        } else if (op == TXFI_DO_FINISH) {
            txfi_do_finish(instruction, to, a);
        } else if (op == TXFI_DO_NETWORK) {
            txfi_do_network(instruction, a, b, to);
        } else if (op == TXFI_DO_LAYER) {
            txfi_do_layer(instruction, to, a, b);
        } else {
            vec4 first = txfi_get(a);
            if (op == TXFI_DO_OUTPUT)
                txfi_do_output(to, first, instruction.y);
            else
                txfi_set(to, txfi_do_simple(instruction, op, first, b, at));
        }
    }
    txf_channels outputs = {{txfi_o0, txfi_o1, txfi_o2, txfi_o3}};
    return outputs;
}
