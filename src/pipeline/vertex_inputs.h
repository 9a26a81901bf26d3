/// How a vertex shader's inputs are fed: from the layout, through a conversion, or from constant attributes.
#pragma once

#include "pipeline/linkage.h"

namespace planish::pipeline {

/// In backend::constant_slot each location has four floats, and then the same as integers.
inline constexpr uint32_t constant_attribute_bytes = 32;

/// Whether a layout may have the format. What the GPU cannot fetch, the vertex shader converts.
bool can_fetch(const backend::Device& device, Format format);

/// The attribute's format with the input's type of scalar, if there is such a one.
Format format_read(const VertexAttribute& attribute, const Varying& input);

/// Fails if the layout lacks an input, other than one that `constants` lets a constant attribute feed.
Result<> check_layout_covers(const ShaderObject& vertex, const VertexLayout* layout, bool constants);

/// Fills in the inputs, and the vertex shader's conversions.
Result<> link_vertex_inputs(const backend::Device& device, const ShaderObject& vertex, const VertexLayout* layout,
                            backend::PipelineDesc& desc, std::vector<Error>& warnings);

}  // namespace planish::pipeline
