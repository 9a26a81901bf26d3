/// Fills in a render pass's descriptor.
#pragma once

#include "backend/metal/resources.h"

namespace planish::backend::metal {

void set_area(RenderPassDescriptor* pass, uint32_t width, uint32_t height, uint32_t layers, uint32_t samples);

/// Attaches a plane as a colour target or, with a depth format, as depth and stencil. What it holds is always stored.
/// The attachment's own view is not looked at.
void attach(RenderPassDescriptor* pass, uint32_t index, const Plane& plane, Format format, const Attachment& loads);

}  // namespace planish::backend::metal
