#pragma once

#include <spirv_msl.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "planish/msl.h"

namespace planish::msl {

/// SPIRV-Cross's MSL back end, with the author's names, Direct3D's NaN rules and Metal's own texture atomics.
class Writer : public spirv_cross::CompilerMSL {
public:
    /// `sizes_index` is the buffer index for the buffers' lengths, should the shader ask for one. `desc` must outlive
    /// it.
    Writer(const std::vector<uint32_t>& spirv, const MslDesc& desc, uint32_t sizes_index);

    /// These two hold once `compile` has returned.
    const std::string& entry_point_name() const { return get_entry_point().name; }
    bool has_texture_atomics() const { return !texels_.empty(); }

protected:
    void emit_header() override;
    void emit_function_prototype(spirv_cross::SPIRFunction& function, const spirv_cross::Bitset& flags) override;
    void emit_instruction(const spirv_cross::Instruction& instruction) override;
    std::string to_function_args(const TextureFunctionArguments& arguments, bool* forward) override;
    std::string to_texture_op(const spirv_cross::Instruction& instruction, bool sparse, bool* forward,
                              spirv_cross::SmallVector<uint32_t>& inherited) override;

    /// An id that stands for the text, with the type of the id `like`.
    uint32_t add_expression(const std::string& text, uint32_t like);
    /// Puts the text, which lives for ever, before the shader's own declarations.
    void require_helper(const char* text);
    /// Components of a vector, or a scalar.
    std::string components_of(uint32_t id, uint32_t first, uint32_t count);
    /// The texture in an image or a sampled image, as text.
    std::string texture_of(uint32_t image);
    /// The arguments, with a level in place of gradients that the GPU does not take.
    TextureFunctionArguments without_refused_gradients(TextureFunctionArguments arguments);
    /// The first argument of a sample or a gather.
    virtual std::string sampler_argument(uint32_t image) { return to_sampler_expression(image); }

private:
    struct Texel {
        uint32_t image = 0;
        uint32_t coordinate = 0;
    };

    struct NestedBlock {
        uint32_t id = 0;
        uint32_t loop = 0;    ///< The header of the innermost loop around it, or zero.
        uint32_t anchor = 0;  ///< The last block up to it that is in no construct and starts no loop.
    };

    void replace_illegal_names() override;
    std::string to_initializer_expression(const spirv_cross::SPIRVariable& variable) override;
    void emit_block_hints(const spirv_cross::SPIRBlock& block) override;
    void emit_glsl_op(uint32_t type, uint32_t id, uint32_t op, const uint32_t* arguments, uint32_t count) override;
    std::string constant_expression_vector(const spirv_cross::SPIRConstant& constant, uint32_t column) override;
    void emit_struct_member(const spirv_cross::SPIRType& parent, uint32_t type, uint32_t index,
                            const std::string& qualifier, uint32_t base_offset) override;
    void cast_to_variable_store(uint32_t target, std::string& expression, const spirv_cross::SPIRType& type) override;
    void cast_from_variable_load(uint32_t source, std::string& expression, const spirv_cross::SPIRType& type) override;
    /// It returns nothing in Debian 12's SPIRV-Cross, and a bool in later ones.
    auto prepare_access_chain_for_scalar_access(std::string& expression, const spirv_cross::SPIRType& type,
                                                spv::StorageClass storage, bool& is_packed)
        -> decltype(CompilerMSL::prepare_access_chain_for_scalar_access(expression, type, storage, is_packed)) override;

    void check_inner_strides();
    bool has_boolean(const spirv_cross::SPIRType& type) const;
    void choose_boolean_members();
    bool is_boolean_member(uint32_t pointer, const spirv_cross::SPIRType& type);
    /// False if the instruction does not extract booleans from a struct's value, or insert them.
    bool convert_boolean_member(const spirv_cross::Instruction& instruction);
    /// `type` is of booleans, and so is the result if `scalar` is "bool".
    std::string converted_booleans(const std::string& text, const spirv_cross::SPIRType& type, const char* scalar);
    void emit_load(const spirv_cross::Instruction& instruction);
    void pass_inputs_whole();
    /// False if the instruction is anything but a SIMD group's and, or or xor of booleans.
    bool reduce_booleans(const spirv_cross::Instruction& instruction);
    void rename_members_that_hide_types();
    void forbid_contraction_at_once();
    void predict_temporaries();
    void watch_global_variables();
    void keep_stores_to_parameters();
    void ease_long_functions();
    void restore_long_functions();
    void number_namesakes(const spirv_cross::SPIRFunction& function);
    /// Returns the blocks in an order in which each follows those that dominate it.
    std::vector<NestedBlock> nested_blocks(const spirv_cross::SPIRFunction& function);
    void declare_outside_constructs(const spirv_cross::SPIRFunction& function, const std::vector<NestedBlock>& blocks);
    void zero_variables();
    void mask_by_alpha();
    void discard_masked_fragments();
    /// False if the instruction is anything else, and is still to be written.
    bool store_boolean_component(const spirv_cross::Instruction& instruction);
    /// Of the vector of `bool` whose component the chain picks at run time. Zero if it does anything else.
    uint32_t width_of_indexed_booleans(const std::vector<uint32_t>& chain);
    std::string with_component(const std::string& booleans, uint32_t width, uint32_t index, uint32_t value);
    bool has_matrix(const spirv_cross::SPIRType& type) const;
    void keep_looped_stores();
    void make_discard_conditional();
    void count_endless_loops();
    static bool counts_turns(const spirv_cross::SPIRBlock& block);
    void emit_loop_count();
    void emit_unpack_2x16(uint32_t type, uint32_t id, bool is_signed, uint32_t word);
    void point_at_texel(uint32_t pointer, Texel texel);
    void emit_texture_atomic(spv::Op op, const char* method, const uint32_t* operands, Texel texel);
    std::string texel_arguments(Texel texel);
    void fence_before_read(uint32_t image);
    void emit_memory_fence(const spirv_cross::Instruction& instruction);
    bool samples_depth(uint32_t image);
    std::string coordinate_arguments(const TextureFunctionArguments& arguments);
    std::string gradient_argument(const TextureFunctionArguments& arguments);
    /// False if the instruction is anything but a gather with an offset for each texel.
    bool gather_four_offsets(const spirv_cross::Instruction& instruction);
    void emit_lod_query(const spirv_cross::Instruction& instruction);

    const MslDesc& desc_;
    std::unordered_map<uint32_t, Texel> texels_;                          // By the id of the OpImageTexelPointer.
    std::unordered_map<uint32_t, std::vector<uint32_t>> boolean_chains_;  // By pointer: its base and its indices.
    std::unordered_map<std::string, uint32_t> name_counts_;
    std::vector<const char*> helpers_;
    std::unordered_map<uint32_t, spirv_cross::SmallVector<spirv_cross::VariableID>> hidden_locals_;  // By function.
    bool members_are_shorts_ = false;  // Whether structs hold their booleans so.
    bool first_pass_ = true;
};

}  // namespace planish::msl
