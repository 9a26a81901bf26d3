#pragma once

#include <cstdint>
#include <string>

namespace planish::msl {

/// Puts the `[[point_size]]` of a vertex function's text behind a function constant, and gives it one of a pixel if it
/// has none. One library then serves both points, which need a size, and other topologies, which must not have one.
void make_point_size_optional(std::string& text, uint32_t constant_index);

}  // namespace planish::msl
