// Lets the includes compile as GLSL for Vulkan, GLSL for OpenGL, and HLSL. They are written in GLSL, but for the TXFI_
// macros here. In HLSL this borrows GLSL's names, and language_end.glsl gives them back.
// Before HLSL 2021, ?: and && evaluate every operand, so only an `if` can guard a read.
#ifndef TXFI_LANGUAGE
#define TXFI_LANGUAGE

#ifndef TXF_SET
#define TXF_SET 0
#endif

#ifndef TXF_HLSL

// A cast, which also spreads a scalar over a vector.
#define TXFI_AS(type, value) type(value)
// For each lane, `b` where `chosen` holds and otherwise `a`.
#define TXFI_SELECT(a, b, chosen) mix(a, b, chosen)
// A variable or a table at file scope.
#define TXFI_STATIC

#ifdef VULKAN
#define TXFI_BINDING(number) set = TXF_SET, binding = number
#else
#define TXFI_BINDING(number) binding = number
#endif
// Declares `type array[]`. Reflection sees `name`.
#define TXFI_READ_BUFFER(number, name, type, array) layout(TXFI_BINDING(number), std430) restrict readonly buffer name { type array[]; }
#define TXFI_CONSTANT_BUFFER(number, name) layout(TXFI_BINDING(number), std140) uniform name

// Only glslang names the stage.
#if defined(GL_FRAGMENT_SHADER) && !defined(TXF_FRAGMENT)
#define TXF_FRAGMENT
#endif
#if defined(GL_VERTEX_SHADER) || defined(GL_TESSELLATION_CONTROL_SHADER) || defined(GL_TESSELLATION_EVALUATION_SHADER) || defined(GL_GEOMETRY_SHADER)
#define TXFI_CANNOT_WRITE
#endif

#else

#define TXFI_AS(type, value) ((type)(value))
#define TXFI_SELECT(a, b, chosen) txfi_select(a, b, chosen)
#define TXFI_STATIC static

#define TXFI_JOIN_NOW(a, b) a##b
#define TXFI_JOIN(a, b) TXFI_JOIN_NOW(a, b)
// For Vulkan, compilers take the register as the binding and the space as the set.
#define TXFI_REGISTER(kind, number) register(TXFI_JOIN(kind, number), TXFI_JOIN(space, TXF_SET))
#define TXFI_READ_BUFFER(number, name, type, array) StructuredBuffer<type> array : TXFI_REGISTER(t, number)
#define TXFI_CONSTANT_BUFFER(number, name) cbuffer name : TXFI_REGISTER(b, number)

// A function that a stage does not call costs it nothing.
#ifndef TXF_FRAGMENT
#define TXF_FRAGMENT
#endif

// By lanes, since HLSL 2021 has no ?: for vectors, and earlier versions have no select.
float2 txfi_select(float2 a, float2 b, bool2 chosen)
{
    return float2(chosen.x ? b.x : a.x, chosen.y ? b.y : a.y);
}

float3 txfi_select(float3 a, float3 b, bool3 chosen)
{
    return float3(txfi_select(a.xy, b.xy, chosen.xy), chosen.z ? b.z : a.z);
}

float4 txfi_select(float4 a, float4 b, bool4 chosen)
{
    return float4(txfi_select(a.xy, b.xy, chosen.xy), txfi_select(a.zw, b.zw, chosen.zw));
}

int3 txfi_texture_size(Texture2DArray<float4> image)
{
    uint width, height, layers, levels;
    image.GetDimensions(0U, width, height, layers, levels);
    return int3(width, height, layers);
}

#endif
#endif

#ifdef TXF_HLSL
#define vec2 float2
#define vec3 float3
#define vec4 float4
#define ivec2 int2
#define ivec3 int3
#define ivec4 int4
#define uvec2 uint2
#define uvec3 uint3
#define uvec4 uint4
#define bvec2 bool2
#define bvec3 bool3
#define bvec4 bool4
#define sampler2DArray Texture2DArray<float4>
#define mix lerp
#define fract frac
#define inversesqrt rsqrt
#define dFdx ddx
#define dFdy ddy
#define floatBitsToUint asuint
#define uintBitsToFloat asfloat
#define mod(a, b) ((a) - (b) * floor((a) / (b)))
#define equal(a, b) ((a) == (b))
#define notEqual(a, b) ((a) != (b))
#define lessThan(a, b) ((a) < (b))
#define lessThanEqual(a, b) ((a) <= (b))
#define greaterThan(a, b) ((a) > (b))
#define unpackUnorm4x8(bits) (float4(((uint4)(bits) >> uint4(0U, 8U, 16U, 24U)) & 255U) / 255.0)
#define unpackSnorm4x8(bits) max(float4(asint((uint4)(bits) << uint4(24U, 16U, 8U, 0U)) >> 24) / 127.0, -1.0)
#define unpackHalf2x16(bits) f16tof32(uint2((bits) & 0xffffU, (bits) >> 16U))
#define textureSize(image, level) txfi_texture_size(image)
#define texelFetch(image, at, level) image.Load(int4(at, level))
#define textureLod(image, at, level) image.SampleLevel(txfi_sampler, at, level)
#endif
