/// Fits the pieces of a draw together by Direct3D's rules, or says which two do not fit.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/setup.h"
#include "shader/varyings.h"

namespace planish::pipeline {

struct Distinct;

/// A shader as it was created. It never changes, so threads share it.
struct Module {
    std::string label;
    std::shared_ptr<const ShaderCode> code;       ///< As the program gave it.
    std::shared_ptr<const ShaderCode> canonical;  ///< What the back end compiles, once its rounding is fixed.
    Digest canonical_digest;
    std::vector<uint32_t> given_resources, loose_offsets;  ///< As Canonical::resources and Canonical::loose_offsets.
    std::vector<backend::Constant> constants;              ///< By the ids of the canonical code. Defaults are left out.
    std::vector<Format> storage_formats;                   ///< Empty, or what Shader::fix_storage_formats takes.
    bool validate = false;
    bool interpreter = false;  ///< It is a build of the interpreter, and none of the program's.

    std::shared_ptr<Distinct> distinct;
    const backend::Shader* shader = nullptr;  ///< The distinct's.
};

/// Fills in what follows from the code.
Module make_module(std::shared_ptr<const ShaderCode> code, std::string label);

using backend::Setup;
using backend::VertexLayout;

Result<VertexLayout> make_vertex_layout(const backend::Device& device, std::span<const VertexAttribute> attributes);

/// For formats that do not come from textures, which were checked when they were made.
Result<> check_targets(const backend::Device& device, const backend::TargetFormats& targets);

/// Matches inputs to outputs by semantic. `pixel` and `layout` may be null. `zero_strides` is by slot.
Result<backend::PipelineDesc> describe_pipeline(const backend::Device& device, const Module& vertex,
                                                const Module* pixel, const VertexLayout* layout,
                                                const BlendState& blend, const Setup& setup, uint16_t zero_strides = 0);

using planish::carried;
using planish::name_of;

/// What the address of a vertex attribute must be a multiple of, as in Direct3D: 1, 2 or 4.
uint32_t attribute_alignment(Format format);

}  // namespace planish::pipeline
