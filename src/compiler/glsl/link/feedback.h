#pragma once

#include "compiler/glsl/link/ports.h"

namespace planish::compiler::glsl {

/// Decides what the last stage before the rasteriser writes to the buffers of transform feedback. `outputs` are the
/// leaves that it passes on, with their places. It gains those that only feedback needs.
void capture_feedback(StageLink& link, const GlslDesc& desc, Leaves& outputs);

}  // namespace planish::compiler::glsl
