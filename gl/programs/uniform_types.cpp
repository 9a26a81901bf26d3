#include "programs/uniform_types.h"

#include <algorithm>
#include <iterator>

namespace planish::gl {
namespace {

constexpr ScalarType float32 = ScalarType::float32, int32 = ScalarType::int32, uint32 = ScalarType::uint32,
                     boolean = ScalarType::boolean;

constexpr UniformType opaque_type(GLenum name, Opaque opaque, TextureTarget target, bool shadow = false) {
    return {.name = name, .opaque = opaque, .target = target, .shadow = shadow};
}

// clang-format off
/// The samplers and images of one shape, for floats, ints and uints.
#define PLANISH_TEXTURE_TYPES(shape, target)                                \
    opaque_type(GL_SAMPLER_##shape, Opaque::sampler, target),               \
    opaque_type(GL_INT_SAMPLER_##shape, Opaque::sampler, target),           \
    opaque_type(GL_UNSIGNED_INT_SAMPLER_##shape, Opaque::sampler, target),  \
    opaque_type(GL_IMAGE_##shape, Opaque::image, target),                   \
    opaque_type(GL_INT_IMAGE_##shape, Opaque::image, target),               \
    opaque_type(GL_UNSIGNED_INT_IMAGE_##shape, Opaque::image, target)

constexpr UniformType uniform_types[] = {
    {GL_FLOAT, float32, 1}, {GL_FLOAT_VEC2, float32, 2},
    {GL_FLOAT_VEC3, float32, 3}, {GL_FLOAT_VEC4, float32, 4},
    {GL_INT, int32, 1}, {GL_INT_VEC2, int32, 2},
    {GL_INT_VEC3, int32, 3}, {GL_INT_VEC4, int32, 4},
    {GL_UNSIGNED_INT, uint32, 1}, {GL_UNSIGNED_INT_VEC2, uint32, 2},
    {GL_UNSIGNED_INT_VEC3, uint32, 3}, {GL_UNSIGNED_INT_VEC4, uint32, 4},
    {GL_BOOL, boolean, 1}, {GL_BOOL_VEC2, boolean, 2},
    {GL_BOOL_VEC3, boolean, 3}, {GL_BOOL_VEC4, boolean, 4},
    {GL_FLOAT_MAT2, float32, 2, 2}, {GL_FLOAT_MAT2x3, float32, 3, 2}, {GL_FLOAT_MAT2x4, float32, 4, 2},
    {GL_FLOAT_MAT3x2, float32, 2, 3}, {GL_FLOAT_MAT3, float32, 3, 3}, {GL_FLOAT_MAT3x4, float32, 4, 3},
    {GL_FLOAT_MAT4x2, float32, 2, 4}, {GL_FLOAT_MAT4x3, float32, 3, 4}, {GL_FLOAT_MAT4, float32, 4, 4},

    PLANISH_TEXTURE_TYPES(2D, TextureTarget::texture_2d),
    PLANISH_TEXTURE_TYPES(CUBE, TextureTarget::cube),
    PLANISH_TEXTURE_TYPES(1D, TextureTarget::texture_1d),
    PLANISH_TEXTURE_TYPES(3D, TextureTarget::texture_3d),
    PLANISH_TEXTURE_TYPES(2D_RECT, TextureTarget::rectangle),
    PLANISH_TEXTURE_TYPES(1D_ARRAY, TextureTarget::array_1d),
    PLANISH_TEXTURE_TYPES(2D_ARRAY, TextureTarget::array_2d),
    PLANISH_TEXTURE_TYPES(CUBE_MAP_ARRAY, TextureTarget::cube_array),
    PLANISH_TEXTURE_TYPES(BUFFER, TextureTarget::buffer),
    PLANISH_TEXTURE_TYPES(2D_MULTISAMPLE, TextureTarget::multisample),
    PLANISH_TEXTURE_TYPES(2D_MULTISAMPLE_ARRAY, TextureTarget::multisample_array),

    opaque_type(GL_SAMPLER_1D_SHADOW, Opaque::sampler, TextureTarget::texture_1d, true),
    opaque_type(GL_SAMPLER_2D_SHADOW, Opaque::sampler, TextureTarget::texture_2d, true),
    opaque_type(GL_SAMPLER_CUBE_SHADOW, Opaque::sampler, TextureTarget::cube, true),
    opaque_type(GL_SAMPLER_2D_RECT_SHADOW, Opaque::sampler, TextureTarget::rectangle, true),
    opaque_type(GL_SAMPLER_1D_ARRAY_SHADOW, Opaque::sampler, TextureTarget::array_1d, true),
    opaque_type(GL_SAMPLER_2D_ARRAY_SHADOW, Opaque::sampler, TextureTarget::array_2d, true),
    opaque_type(GL_SAMPLER_CUBE_MAP_ARRAY_SHADOW, Opaque::sampler, TextureTarget::cube_array, true),

    opaque_type(GL_UNSIGNED_INT_ATOMIC_COUNTER, Opaque::counter, {}),
};
// clang-format on

#undef PLANISH_TEXTURE_TYPES

}  // namespace

const UniformType& uniform_type(GLenum name) {
    // The search ends on the last row, which no call can set.
    return *std::find_if(std::begin(uniform_types), std::end(uniform_types) - 1,
                         [&](const UniformType& type) { return type.name == name; });
}

}  // namespace planish::gl
