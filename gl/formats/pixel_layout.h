/// How a pixel lies in memory, whether a program's or a texture's, and its conversion to and from numbers.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "api/khronos.h"

namespace planish::gl {

/// Red, green, blue and alpha; or depth and stencil; or a colour index. Doubles hold every 32-bit integer too.
using Texel = std::array<double, 4>;

enum class Component : uint8_t {
    red,
    green,
    blue,
    alpha,
    depth,
    stencil,
    luminance,  ///< It is read as red, green and blue, and written from red.
    index,
    unused,  ///< It is ignored when read, and written as one.
};

/// Where a component is kept in a Texel.
constexpr size_t slot_of(Component component) {
    return component <= Component::alpha ? static_cast<size_t>(component) : component == Component::stencil;
}

enum class Encoding : uint8_t {
    unsigned_integer,
    signed_integer,
    half,
    real,
    bitmap,
    packed,  ///< In this and the rest, one element holds a whole pixel.
    packed_floats,
    shared_exponent,
    real_and_stencil,
};

/// What a `type` argument names.
struct PixelType {
    GLenum name = GL_NONE;
    Encoding encoding{};
    uint8_t bytes = 0;              ///< Of an element.
    std::array<uint8_t, 4> bits{};  ///< Of each component of a packed type.
    bool reversed = false;          ///< Its first component has the lowest bits.

    bool is_packed() const { return encoding >= Encoding::packed; }
    uint8_t bits_of(size_t component) const { return is_packed() ? bits[component] : 8 * bytes; }
};

/// Null if there is none of that name.
const PixelType* find_pixel_type(GLenum name);

/// 24 bits of depth at the bottom of a word, as a texture gives them. OpenGL has no name for it.
extern const PixelType low_depth_24;

struct PixelLayout {
    const PixelType* type = nullptr;
    std::array<Component, 4> components{};
    uint8_t count = 0;     ///< Of components.
    bool integer = false;  ///< Its colours are not normalised.
    bool swap_bytes = false;

    size_t bytes() const { return type->is_packed() ? type->bytes : size_t{type->bytes} * count; }
    bool has(Component component) const;
    bool is_color() const { return !has(Component::depth) && !has(Component::stencil); }
};

/// The layout of a format and a type that go together. Its count is zero if there is no format of that name.
PixelLayout pixel_layout(GLenum format, GLenum type);

/// Colours that the layout lacks become 0, and alpha 1. Not for bitmaps.
void decode_pixels(const PixelLayout& layout, const std::byte* pixels, std::span<Texel> texels);
/// Each value is clamped to the range of its type, but an index is masked. Not for bitmaps.
void encode_pixels(const PixelLayout& layout, std::byte* pixels, std::span<const Texel> texels);

/// As std::clamp, but NaN gives zero.
inline double saturate(double value, double low = 0, double high = 1) {
    return value >= low ? (value <= high ? value : high) : value < low ? low : 0;
}

inline GLint nearest_integer(double value) {
    return static_cast<GLint>(std::round(saturate(value, INT32_MIN, INT32_MAX)));
}

}  // namespace planish::gl
