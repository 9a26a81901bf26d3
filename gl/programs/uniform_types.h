/// What each type that a uniform can have is made of.
#pragma once

#include <cstdint>

#include "api/khronos.h"
#include "planish/reflection.h"
#include "textures/texture.h"

namespace planish::gl {

enum class Opaque : uint8_t { no, sampler, image, counter };

struct UniformType {
    GLenum name = 0;
    ScalarType scalar = ScalarType::int32;  ///< A sampler or image holds the number of its unit.
    uint8_t rows = 1;                       ///< The length of a vector, or of a matrix's columns.
    uint8_t columns = 1;
    Opaque opaque = Opaque::no;
    TextureTarget target{};  ///< Of the texture that a sampler or image reads.
    bool shadow = false;

    uint32_t components() const { return uint32_t{rows} * columns; }
};

/// `name` is a type that the GLSL compiler reports.
const UniformType& uniform_type(GLenum name);

}  // namespace planish::gl
