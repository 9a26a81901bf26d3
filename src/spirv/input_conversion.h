/// How a shader's input is made from what the GPU can give it, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "planish/reflection.h"

namespace planish {

/// How the bits of a channel become a value. The last two are integers that are read as floats.
enum class Encoding : uint32_t {
    float32,
    uint,
    sint,
    unorm,
    snorm,
    srgb,
    small_float,
    shared_exponent,
    uscaled,
    sscaled
};

/// Where the red, green, blue and alpha of an uncompressed format lie.
struct Channels {
    std::array<uint8_t, 4> first_bits{};
    std::array<uint8_t, 4> widths{};  ///< Zero for a channel that the format lacks.
    Encoding encoding = Encoding::float32;
    uint32_t fraction_bits = 0;  ///< Of a scaled integer.

    bool operator==(const Channels&) const = default;
};

/// As the location of a pixel shader's input: the vertex shader has no such output.
inline constexpr uint32_t no_location = ~0U;

struct InputConversion {
    uint32_t location = 0;
    /// How many the shader is given. With `channels` they are unsigned integers: one for each channel, or one for all.
    uint32_t components = 0;
    /// Without, the components that it is given are passed on, and the rest are zero.
    std::optional<Channels> channels;

    bool operator==(const InputConversion&) const = default;
};

}  // namespace planish
