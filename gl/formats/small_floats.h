/// Halves and the floats of GL_R11F_G11F_B10F, which all have five bits of exponent.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace planish::gl {

/// The sign bit, if there is one, is ignored.
inline float decode_small_float(uint32_t bits, int mantissa_bits) {
    const uint32_t magnitude = bits << (23 - mantissa_bits) & 0x0FFF'FFFF;
    if (magnitude >> 23 == 31) return std::bit_cast<float>(magnitude | 0x7F80'0000);
    // A program may have told the CPU to flush denormals, so none is made on the way.
    if (magnitude >> 23 == 0) return static_cast<float>(magnitude) * 0x1p-37F;
    return std::bit_cast<float>(magnitude + ((127 - 15) << 23));
}

/// Rounds to the nearest, and a tie to even. A finite value stays finite, and a negative one becomes zero.
inline uint32_t encode_small_float(float value, int mantissa_bits) {
    const uint32_t infinity = 31U << mantissa_bits;
    if (std::isnan(value)) return infinity | 1U << (mantissa_bits - 1);
    if (value <= 0) return 0;
    if (std::isinf(value)) return infinity;
    if (value < 0x1p-14F) return static_cast<uint32_t>(std::lrint(std::ldexp(value, 14 + mantissa_bits)));
    const int dropped = 23 - mantissa_bits;
    const uint32_t bits = std::bit_cast<uint32_t>(value) - ((127 - 15) << 23);
    const uint32_t rounded = (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    return rounded < infinity ? rounded : infinity - 1;
}

inline float decode_half(uint16_t bits) {
    const float magnitude = decode_small_float(bits, 10);
    return bits & 0x8000 ? -magnitude : magnitude;
}

inline uint16_t encode_half(float value) {
    return static_cast<uint16_t>((std::signbit(value) ? 0x8000 : 0) | encode_small_float(std::abs(value), 10));
}

}  // namespace planish::gl
