/// Fits the pieces of a draw together by Direct3D's rules, or says which two do not fit.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/setup.h"
#include "backend/stages.h"
#include "cache/recipe.h"
#include "shader/varyings.h"

namespace planish::pipeline {

struct SharedShader;

/// One of the program's shaders with the values of its options: as a draft, or prepared. It never changes once it is
/// shared between threads.
struct ShaderObject {
    std::string label;
    std::shared_ptr<const ShaderCode> code;  ///< As the program gave it.
    /// What the back end compiles, once its rounding is fixed. A draft has the given code here too.
    std::shared_ptr<const ShaderCode> canonical;
    Digest canonical_digest;
    std::vector<uint32_t> given_resources, loose_offsets;  ///< As Canonical::resources and Canonical::loose_offsets.
    std::vector<backend::Constant> constants;              ///< By the ids of `canonical`. Defaults are left out.
    std::vector<Format> storage_formats;                   ///< Empty, or what Shader::fix_storage_formats takes.
    bool validate = false;
    bool interpreter = false;  ///< It is a build of the interpreter, and none of the program's.

    // A draft has none of these.
    std::shared_ptr<SharedShader> shared;
    const backend::Shader* shader = nullptr;  ///< The shared one's.
    std::shared_ptr<const cache::ShaderRecipe> recipe;
    bool is_new = false;  ///< No equal shader was alive when it was prepared.
    /// The same with its options read from one more constant buffer, which comes last. Null if it has no options, or
    /// if one must be a constant.
    std::shared_ptr<const ShaderObject> generic;
};

/// Those of one pipeline. Only the vertex stage must have one.
using StageObjects = PerStage<const ShaderObject*>;

ShaderObject make_draft(std::shared_ptr<const ShaderCode> code, std::string label);

using backend::Setup;
using backend::VertexLayout;

Result<VertexLayout> make_vertex_layout(const backend::Device& device, std::span<const VertexAttribute> attributes);

/// For formats that do not come from textures, which were checked when they were made.
Result<> check_targets(const backend::Device& device, const backend::TargetFormats& targets);

/// What a pixel shader that asks for the sample count must be told, unless its default is right.
std::optional<backend::Constant> sample_count_for(const ShaderObject& pixel, const Setup& setup);

/// Matches inputs to outputs by semantic. `layout` may be null. `zero_strides` is by slot.
/// A mismatch that Direct3D 11 would draw with is bridged, and added to `warnings` if that is given.
Result<backend::PipelineDesc> describe_pipeline(const backend::Device& device, const StageObjects& objects,
                                                const VertexLayout* layout, const BlendState& blend, const Setup& setup,
                                                uint16_t zero_strides = 0, std::vector<Error>* warnings = nullptr);

/// What the address of a vertex attribute must be a multiple of, as in Direct3D: 1, 2 or 4.
uint32_t attribute_alignment(Format format);

}  // namespace planish::pipeline
