#pragma once

#include <vector>

#include "shader/msl/writer.h"

namespace planish::msl {

/// Writes into the shader what Direct3D's hardware does and Metal's does not: bounds checks on buffers and textures,
/// unbound textures, and a sampler's LOD bias, LOD clamps and border colour. MslDesc::emulate describes what the host
/// binds for it.
class EmulatingWriter final : public Writer {
public:
    /// Reads the indices of `msl`, which must outlive it.
    EmulatingWriter(const std::vector<uint32_t>& spirv, const MslDesc& desc, uint32_t sizes_index, const Msl& msl,
                    uint32_t plain_constant);

private:
    /// A pointer into a storage buffer: the variable, and the ids of the indices from there on.
    struct Path {
        uint32_t buffer = 0;
        std::vector<uint32_t> indices;
    };

    /// Ids, or zero.
    struct TexelOperands {
        uint32_t image = 0, coordinate = 0, offset = 0, level = 0, sample = 0;
    };

    void emit_header() override;
    void emit_function_prototype(spirv_cross::SPIRFunction& function, const spirv_cross::Bitset& flags) override;
    void emit_instruction(const spirv_cross::Instruction& instruction) override;
    std::string type_to_glsl(const spirv_cross::SPIRType& type, uint32_t id = 0) override;
    std::string to_function_args(const TextureFunctionArguments& arguments, bool* forward) override;
    std::string to_texture_op(const spirv_cross::Instruction& instruction, bool sparse, bool* forward,
                              spirv_cross::SmallVector<uint32_t>& inherited) override;
    std::string sampler_argument(uint32_t image) override;

    /// Of a query, or a use of a storage image. Otherwise it has no image.
    TexelOperands guarded_texel_of(spv::Op op, const uint32_t* operands);
    /// The condition that the texture is bound and has that texel.
    std::string holds_texel(const TexelOperands& texel);
    bool has_integer_images() const;
    std::string with_border(const std::string& sample, uint32_t type);
    void bias_lod_query(uint32_t result, uint32_t image);
    std::string in_bounds(const Path& path);
    void emit_guarded(const spirv_cross::Instruction& instruction, const std::string& condition, bool has_result);
    /// These two add to the prologue, and return the parameters that it needs.
    std::string gather_samplers();
    std::string limit_vertices();
    void declare_vertex_limit();
    bool limits_vertices() const { return msl_.vertex_limits_index != no_binding && stage_in_var_id; }

    const Msl& msl_;
    uint32_t plain_constant_;
    std::unordered_map<uint32_t, Path> paths_;                    // By the pointer's id.
    std::unordered_map<uint32_t, TexelOperands> texel_pointers_;  // By the pointer's id.
    std::vector<uint32_t> samplers_;
    std::vector<std::string> prologue_;  // The entry point's first statements.
    TextureFunctionArguments sampled_;   // Of the texture operation being written.
};

}  // namespace planish::msl
