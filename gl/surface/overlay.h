/// What PLANISH_HUD draws over a window's corner: the times of the last frames, and the compiles and stalls so far.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "planish/resources.h"

namespace planish::gl {

/// Both functions need the device's lock.
class Overlay {
public:
    void add_frame(std::chrono::nanoseconds taken, bool late);
    /// The CPU paints it, so it adds no shader to those that it counts. The texture has four bytes a texel.
    void draw_on(Texture frame) const;

private:
    struct Frame {
        float milliseconds = 0;
        bool late = false;
        bool compiled = false;  ///< A compile ended during it.
    };

    std::array<Frame, 120> frames_{};  ///< The newest is last.
    uint64_t compiles_ = 0;
    uint64_t stalls_ = 0;
};

}  // namespace planish::gl
