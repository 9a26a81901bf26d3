/// Fits the pieces of a draw together by Direct3D's rules, or says which two do not fit.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/backend.h"

namespace planish::pipeline {

/// A shader as the back end took it. It never changes, so compile jobs share it.
struct Module {
    ShaderCode code;
    std::string label;
    std::vector<backend::Constant> constants;
    std::unique_ptr<backend::Shader> shader;
};

/// Attributes with upper-case semantics and every offset filled in.
using VertexLayout = std::vector<VertexAttribute>;

Result<VertexLayout> make_vertex_layout(const backend::Device& device, std::span<const VertexAttribute> attributes);

/// What a pipeline depends on, apart from its shaders, layout and blending.
struct Setup {
    backend::TargetFormats targets;
    Topology topology = Topology::triangles;
    bool wireframe = false;
    bool depth_clamp = false;

    bool operator==(const Setup&) const = default;
};

/// Matches inputs to outputs by semantic. `pixel` and `layout` may be null.
Result<backend::PipelineDesc> describe_pipeline(const backend::Device& device, const Module& vertex,
                                                const Module* pixel, const VertexLayout* layout,
                                                const BlendState& blend, const Setup& setup);

/// "float", "int" or "uint".
std::string_view name_of(ScalarType scalar);

/// What the address of a vertex attribute must be a multiple of, as in Direct3D: 1, 2 or 4.
uint32_t attribute_alignment(Format format);

}  // namespace planish::pipeline
