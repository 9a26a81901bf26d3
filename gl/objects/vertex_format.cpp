#include "objects/vertex_format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "formats/pixel_layout.h"

namespace planish::gl {
namespace {

/// By the number of components, from one.
using ByCount = std::array<Format, 4>;

// clang-format off
#define GL_BY_COUNT(suffix) ByCount{Format::r##suffix, Format::rg##suffix, Format::rgb##suffix, Format::rgba##suffix}
#define GL_INTEGERS(bits, sign, whole) {GL_BY_COUNT(bits##_##sign##scaled), GL_BY_COUNT(bits##_##sign##norm), GL_BY_COUNT(bits##_##whole)}
#define GL_REALS(suffix) {GL_BY_COUNT(suffix), GL_BY_COUNT(suffix), GL_BY_COUNT(suffix)}
// clang-format on

struct ComponentType {
    GLenum name;
    uint8_t bytes;
    std::array<ByCount, 3> formats;  ///< By Conversion.
};

constexpr ComponentType component_types[] = {
    {GL_FLOAT, 4, GL_REALS(32_float)},
    {GL_UNSIGNED_BYTE, 1, GL_INTEGERS(8, u, uint)},
    {GL_BYTE, 1, GL_INTEGERS(8, s, sint)},
    {GL_SHORT, 2, GL_INTEGERS(16, s, sint)},
    {GL_UNSIGNED_SHORT, 2, GL_INTEGERS(16, u, uint)},
    {GL_HALF_FLOAT, 2, GL_REALS(16_float)},
    {GL_HALF_FLOAT_OES, 2, GL_REALS(16_float)},
    {GL_INT, 4, GL_INTEGERS(32, s, sint)},
    {GL_UNSIGNED_INT, 4, GL_INTEGERS(32, u, uint)},
    {GL_FIXED, 4, GL_REALS(32_fixed)},
    {GL_DOUBLE, 8, GL_REALS(32_float)},
};

Format packed_format(GLenum type, bool bgra, bool normalized) {
    if (type == GL_UNSIGNED_INT_10F_11F_11F_REV) return Format::rg11b10_float;
    const bool is_signed = type == GL_INT_2_10_10_10_REV;
    if (bgra) return is_signed ? Format::bgr10a2_snorm : Format::bgr10a2_unorm;
    if (normalized) return is_signed ? Format::rgb10a2_snorm : Format::rgb10a2_unorm;
    return is_signed ? Format::rgb10a2_sscaled : Format::rgb10a2_uscaled;
}

template <typename T>
T load(const std::byte* bytes, size_t index) {
    T value;
    std::memcpy(&value, bytes + index * sizeof value, sizeof value);
    return value;
}

float integer_word(int64_t value, int64_t largest, Conversion conversion) {
    if (conversion == Conversion::none) return std::bit_cast<float>(static_cast<uint32_t>(value));
    if (conversion == Conversion::to_float) return static_cast<float>(value);
    return static_cast<float>(std::max(static_cast<double>(value) / static_cast<double>(largest), -1.0));
}

template <typename T>
float integer_word(const std::byte* element, size_t index, Conversion conversion) {
    return integer_word(load<T>(element, index), std::numeric_limits<T>::max(), conversion);
}

float packed_word(uint32_t word, size_t index, bool is_signed, Conversion conversion) {
    const uint32_t bits = index == 3 ? 2 : 10;
    const uint32_t at_top = word >> 10 * index << (32 - bits);
    if (!is_signed) return integer_word(at_top >> (32 - bits), (1 << bits) - 1, conversion);
    return integer_word(static_cast<int32_t>(at_top) >> (32 - bits), (1 << (bits - 1)) - 1, conversion);
}

float small_float(const std::byte* element, GLenum format, GLenum type, size_t index) {
    Texel texel;
    decode_pixels(pixel_layout(format, type), element, {&texel, 1});
    return static_cast<float>(texel[index]);
}

float component_word(const VertexFormat& format, const std::byte* element, size_t index) {
    switch (format.type) {
    case GL_FLOAT: return load<float>(element, index);
    case GL_DOUBLE: return static_cast<float>(load<double>(element, index));
    case GL_FIXED: return static_cast<float>(load<int32_t>(element, index)) / 65536;
    case GL_BYTE: return integer_word<int8_t>(element, index, format.conversion);
    case GL_UNSIGNED_BYTE: return integer_word<uint8_t>(element, index, format.conversion);
    case GL_SHORT: return integer_word<int16_t>(element, index, format.conversion);
    case GL_UNSIGNED_SHORT: return integer_word<uint16_t>(element, index, format.conversion);
    case GL_INT: return integer_word<int32_t>(element, index, format.conversion);
    case GL_UNSIGNED_INT: return integer_word<uint32_t>(element, index, format.conversion);
    case GL_INT_2_10_10_10_REV:
    case GL_UNSIGNED_INT_2_10_10_10_REV:
        return packed_word(load<uint32_t>(element, 0), index, format.type == GL_INT_2_10_10_10_REV, format.conversion);
    case GL_UNSIGNED_INT_10F_11F_11F_REV: return small_float(element, GL_RGB, format.type, index);
    default: return small_float(element + 2 * index, GL_RED, GL_HALF_FLOAT, 0);
    }
}

}  // namespace

VertexFormat::VertexFormat(GLint size, GLenum component_type, Conversion converted)
    : type(component_type), components(size == GL_BGRA ? 4 : size), bgra(size == GL_BGRA), conversion(converted) {
    const auto* row = std::ranges::find(component_types, component_type, &ComponentType::name);
    if (row == std::end(component_types)) {
        bytes = 4;
        fetched = packed_format(type, bgra, conversion == Conversion::normalized);
        return;
    }
    bytes = row->bytes * components;
    fetched = bgra ? Format::bgra8_unorm : row->formats[static_cast<size_t>(conversion)][components - 1];
}

AttributeValue VertexFormat::decode(const std::byte* element) const {
    AttributeValue value;
    if (conversion == Conversion::none) {
        const bool is_signed = type == GL_BYTE || type == GL_SHORT || type == GL_INT;
        value.type = is_signed ? ScalarType::int32 : ScalarType::uint32;
        value.words[3] = std::bit_cast<float>(1);
    }
    for (size_t i = 0; i < components; ++i) value.words[i] = component_word(*this, element, i);
    if (bgra) std::swap(value.words[0], value.words[2]);
    return value;
}

}  // namespace planish::gl
