/// glMaterial between the vertices of one primitive. Materials are uniforms on the GPU, so the CPU lights such
/// vertices.
#pragma once

#include <span>

#include "legacy/fixed_function.h"
#include "legacy/vertex_batch.h"

namespace planish::gl {

/// Whether vertices with those materials would be lit otherwise than with the current ones.
bool differ_in_materials(const Context& gl, std::span<const Materials> materials);

/// The batch's first vertices have those materials, and the rest have the current ones.
void draw_with_materials(Context& gl, const VertexBatch& batch, std::span<const Materials> materials);

}  // namespace planish::gl
