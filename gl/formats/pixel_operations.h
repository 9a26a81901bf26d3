/// The compatibility profile's glPixelTransfer and glPixelMap.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "formats/pixel_layout.h"

namespace planish::gl {

/// What GL_PIXEL_MODE_BIT saves of them.
struct PixelTransferModes {
    std::array<float, 4> scale{1, 1, 1, 1};
    std::array<float, 4> bias{};
    float depth_scale = 1;
    float depth_bias = 0;
    GLint index_shift = 0;
    GLint index_offset = 0;
    bool map_color = false;
    bool map_stencil = false;
};

struct PixelOperations {
    PixelTransferModes modes;
    /// From GL_PIXEL_MAP_I_TO_I to GL_PIXEL_MAP_A_TO_A.
    std::array<std::vector<float>, 10> maps{{{0}, {0}, {0}, {0}, {0}, {0}, {0}, {0}, {0}, {0}}};

    /// Whether they change pixels of this layout. Colour indices always become colours.
    bool affect(const PixelLayout& layout) const;
    /// To texels that were decoded from that layout.
    void apply(const PixelLayout& layout, std::span<Texel> texels) const;
};

}  // namespace planish::gl
