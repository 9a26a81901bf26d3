#pragma once

#include "textures/texture.h"

namespace planish::gl {

/// A texture that gives each fragment its primary colour or its depth. It borrows a unit that has none.
struct PixelImage {
    SampledTexture texture;
    uint32_t unit = 0;
    bool holds_depths = false;
};

}  // namespace planish::gl
