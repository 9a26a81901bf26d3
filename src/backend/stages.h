/// The stages of a draw, so that code can loop over them instead of naming each.
#pragma once

#include <array>
#include <cstddef>

#include "planish/reflection.h"

namespace planish {

/// In the order that they run.
inline constexpr std::array graphics_stages{Stage::vertex, Stage::pixel};

/// A value for each of the graphics_stages.
template <typename T>
struct PerStage : std::array<T, graphics_stages.size()> {
    constexpr T& operator[](Stage stage) { return this->data()[static_cast<size_t>(stage)]; }
    constexpr const T& operator[](Stage stage) const { return this->data()[static_cast<size_t>(stage)]; }
};

}  // namespace planish
