/// The values of glTexParameter and glSamplerParameter, in whichever type they come.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <type_traits>

#include "api/state_value.h"
#include "formats/pixel_layout.h"
#include "textures/texture.h"

namespace planish::gl {

/// How the integers of a border colour are meant: as fractions of the largest, or as themselves (the I calls).
enum class Integers : uint8_t { normalized, pure };

constexpr size_t values_in_parameter(GLenum name) {
    return name == GL_TEXTURE_BORDER_COLOR || name == GL_TEXTURE_SWIZZLE_RGBA ? 4 : 1;
}

struct ParameterValues {
    std::array<double, 4> numbers{};
    std::array<uint32_t, 4> color_bits{};
    size_t count = 1;
    bool were_integers = false;

    template <typename T>
    ParameterValues(const T* values, size_t given, Integers integers = Integers::normalized)
        : count(given), were_integers(std::is_integral_v<T>) {
        for (size_t i = 0; i < count; ++i) {
            numbers[i] = values[i];
            const auto real = static_cast<float>(were_integers ? std::max(numbers[i] / INT32_MAX, -1.0) : numbers[i]);
            std::memcpy(&color_bits[i], integers == Integers::pure ? static_cast<const void*>(&values[i]) : &real, 4);
        }
    }

    float real() const { return static_cast<float>(numbers[0]); }
    GLint integer(size_t i = 0) const { return nearest_integer(numbers[i]); }
    GLenum enumerant(size_t i = 0) const { return static_cast<GLenum>(integer(i)); }
};

/// False if the name is not one of a sampler's. Raises the errors for a wrong value, for a texture of `target` if it
/// has one.
bool set_sampler_parameter(Context& gl, SamplerState& state, std::optional<TextureTarget> target, GLenum name,
                           const ParameterValues& values);

/// Likewise. T is GLint, GLuint or GLfloat.
template <typename T>
bool get_sampler_parameter(Context& gl, const SamplerState& state, GLenum name, Integers integers, T* values);

/// For a display list.
template <typename T>
size_t bytes_of_parameter(Context&, GLuint, GLenum name, const T*) {
    return values_in_parameter(name) * sizeof(T);
}

}  // namespace planish::gl
