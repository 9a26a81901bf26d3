/// OpenGL draws a wide aliased line as several thin ones, side by side along its minor axis (section 14.5.2.2 of 4.6).
/// A viewport can shift a draw, but only the pixel shader can tell which way each line runs.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// Makes a vertex shader write its position to one more output.
Module export_position(const Module& module, uint32_t location);

/// Makes a pixel shader read that position, and discard the lines whose major axis is not the given one.
Module keep_lines_along(const Module& module, uint32_t location, bool x_major);

}  // namespace planish::spirv
