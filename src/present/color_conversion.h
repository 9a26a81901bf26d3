/// From what a frame holds to what a display takes.
#pragma once

#include "backend/swap_chain.h"

namespace planish::present {

/// How stored values stand for light.
enum class Encoding : uint8_t {
    srgb,          ///< The sRGB curve. 1 is white paper.
    linear,        ///< 1 is white paper.
    linear_scrgb,  ///< 1 is 80 nits.
    pq,            ///< SMPTE ST 2084, with BT.2020 primaries.
};

struct Conversion {
    Encoding from = Encoding::srgb;
    Encoding to = Encoding::srgb;
    float white_nits = 80;

    bool operator==(const Conversion&) const = default;
};

/// `wanted` if the display has it; else the other HDR space, if that is one; else sRGB.
ColorSpace choose_color_space(ColorSpace wanted, backend::ColorSpaces offered);

/// For frames of a format and colour space, on a display in another. Zero nits takes the default for the frames' space.
Conversion choose_conversion(Format format, ColorSpace frames, ColorSpace display, float white_nits);

Result<backend::ShowShaders> compile_conversion(const Conversion& conversion, bool bottom_up = false);

}  // namespace planish::present
