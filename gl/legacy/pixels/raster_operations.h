/// Where and how glDrawPixels, glBitmap and glCopyPixels draw.
#pragma once

#include <array>
#include <memory>

#include "api/attributes.h"
#include "context.h"
#include "legacy/fixed/matrix.h"

namespace planish::gl {

struct RasterPosition {
    RasterPosition() { texture_coordinates.fill({0, 0, 0, 1}); }

    bool valid = true;
    Vec4 window{0, 0, 0, 1};  ///< Its w is that of clip space.
    float distance = 0;
    Vec4 color{1, 1, 1, 1}, secondary_color{0, 0, 0, 1};
    std::array<Vec4, max_texture_coords> texture_coordinates;
};

class AccumulationBuffer;
struct RectangleMemory;

struct RasterOperations {
    RasterOperations();
    ~RasterOperations();

    RasterPosition position;
    std::array<float, 2> zoom{1, 1};
    Vec4 accumulation_clear{};
    // Each is null until its first use.
    std::unique_ptr<RectangleMemory> memory;
    std::unique_ptr<AccumulationBuffer> accumulation;
};

}  // namespace planish::gl
