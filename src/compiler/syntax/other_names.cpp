#include "compiler/syntax/other_names.h"

#include <algorithm>

namespace planish::compiler {
namespace {

struct NamePair {
    std::string_view glsl;
    std::string_view hlsl;
};

// clang-format off
constexpr NamePair name_pairs[] = {
    {"mix", "lerp"}, {"fract", "frac"}, {"inversesqrt", "rsqrt"}, {"roundEven", "round"},
    {"dFdx", "ddx"}, {"dFdy", "ddy"}, {"dFdxFine", "ddx_fine"}, {"dFdyFine", "ddy_fine"},
    {"dFdxCoarse", "ddx_coarse"}, {"dFdyCoarse", "ddy_coarse"},
    {"floatBitsToInt", "asint"}, {"floatBitsToUint", "asuint"}, {"uintBitsToFloat", "asfloat"},
    {"intBitsToFloat", "asfloat"}, {"bitCount", "countbits"}, {"bitfieldReverse", "reversebits"},
    {"findMSB", "firstbithigh"}, {"findLSB", "firstbitlow"}, {"barrier", "GroupMemoryBarrierWithGroupSync"},
    {"atomicAdd", "InterlockedAdd"}, {"atomicMin", "InterlockedMin"}, {"atomicMax", "InterlockedMax"},
    {"texture", "Texture2D::Sample"}, {"texture2D", "Texture2D::Sample"}, {"textureLod", "Texture2D::SampleLevel"},
    {"textureGrad", "Texture2D::SampleGrad"}, {"textureGather", "Texture2D::Gather"},
    {"texelFetch", "Texture2D::Load"}, {"textureSize", "Texture2D::GetDimensions"},
    {"vec2", "float2"}, {"vec3", "float3"}, {"vec4", "float4"}, {"ivec2", "int2"}, {"ivec3", "int3"}, {"ivec4", "int4"},
    {"uvec2", "uint2"}, {"uvec3", "uint3"}, {"uvec4", "uint4"}, {"bvec2", "bool2"}, {"bvec3", "bool3"},
    {"bvec4", "bool4"}, {"mat2", "float2x2"}, {"mat3", "float3x3"}, {"mat4", "float4x4"},
    {"image2D", "RWTexture2D"}, {"samplerCube", "TextureCube"}, {"flat", "nointerpolation"},
};
// clang-format on

}  // namespace

std::string_view hlsl_name_for(std::string_view glsl) {
    const NamePair* pair = std::ranges::find(name_pairs, glsl, &NamePair::glsl);
    return pair == std::end(name_pairs) ? std::string_view() : pair->hlsl;
}

std::string_view glsl_name_for(std::string_view hlsl) {
    const NamePair* pair = std::ranges::find(name_pairs, hlsl, &NamePair::hlsl);
    return pair == std::end(name_pairs) ? std::string_view() : pair->glsl;
}

}  // namespace planish::compiler
