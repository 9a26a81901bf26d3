#include "shader/msl/writer.h"

#include <GLSL.std.450.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "shader/msl/reserved_names.h"

namespace planish::msl {

using spirv_cross::SPIRType;

namespace {

struct TextureAtomic {
    spv::Op op;
    const char* method;
};

constexpr TextureAtomic texture_atomics[] = {
    {spv::OpAtomicLoad, "atomic_load"},
    {spv::OpAtomicStore, "atomic_store"},
    {spv::OpAtomicExchange, "atomic_exchange"},
    {spv::OpAtomicCompareExchange, "atomic_compare_exchange_weak"},
    {spv::OpAtomicIIncrement, "atomic_fetch_add"},
    {spv::OpAtomicIDecrement, "atomic_fetch_sub"},
    {spv::OpAtomicIAdd, "atomic_fetch_add"},
    {spv::OpAtomicISub, "atomic_fetch_sub"},
    {spv::OpAtomicSMin, "atomic_fetch_min"},
    {spv::OpAtomicUMin, "atomic_fetch_min"},
    {spv::OpAtomicSMax, "atomic_fetch_max"},
    {spv::OpAtomicUMax, "atomic_fetch_max"},
    {spv::OpAtomicAnd, "atomic_fetch_and"},
    {spv::OpAtomicOr, "atomic_fetch_or"},
    {spv::OpAtomicXor, "atomic_fetch_xor"},
};

constexpr const char* image_fence = R"(template <typename Texture>
void spvImageFence(Texture texture) { texture.fence(); }
)";

/// A whole number in full, or the shortest digits that give the same float. A literal in MSL is a float, with or
/// without a suffix.
std::string float_literal(float value) {
    if (value == std::trunc(value) && std::abs(value) < 1e15F) return fmt::format("{:.1f}", value);
    return fmt::format("{}", value);
}

void rename_if_reserved(std::string& name, bool is_member) {
    if (is_keyword(name) || (!is_member && is_library_name(name))) name += '_';
}

}  // namespace

Writer::Writer(const std::vector<uint32_t>& spirv, const MslDesc& desc, uint32_t sizes_index)
    : CompilerMSL(spirv.data(), spirv.size()), desc_(desc) {
    // Until the text is begun. With less, later releases plan to emulate texture atomics, and refuse arrays of them.
    msl_options.set_msl_version(3, 1);
    msl_options.buffer_size_buffer_index = sizes_index;
    msl_options.enable_frag_depth_builtin = desc.depth;
    msl_options.enable_frag_stencil_ref_builtin = desc.stencil;
    // Any mask but ~0 makes SPIRV-Cross declare the output.
    msl_options.additional_fixed_sample_mask = desc.alpha_to_coverage ? desc.sample_mask & 0xFFFF : desc.sample_mask;
    for (const auto& [location, components] : desc.input_components)
        add_msl_shader_input({.location = location, .vecsize = components});
    msl_options.texture_1D_as_2D = true;
    msl_options.texture_buffer_native = true;
    msl_options.use_framebuffer_fetch_subpasses = true;
    msl_options.pad_fragment_output_components = true;  // Metal refuses an output narrower than its attachment.
    msl_options.check_discarded_frag_stores = true;     // Some GPUs let a discarded fragment write.
    if (get_execution_model() != spv::ExecutionModelGLCompute) forbid_contraction_at_once();
    check_inner_strides();
    keep_looped_stores();
    ease_long_functions();
    ir.meta.reserve(ir.ids.size());
}

// SPIRV-Cross makes each such operation a call that is never optimised. The pragma costs nothing.
void Writer::forbid_contraction_at_once() {
    std::vector<uint32_t> precise;
    for (const auto& [id, meta] : ir.meta) {
        if (meta.decoration.decoration_flags.get(spv::DecorationNoContraction)) precise.push_back(id);
    }
    for (const uint32_t id : precise) unset_decoration(id, spv::DecorationNoContraction);
    if (!precise.empty()) add_header_line("#pragma METAL fp contract(off)");
}

// The inherited version also renames what only GLSL reserves, and misses types and constants.
void Writer::replace_illegal_names() {
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t id, const spirv_cross::SPIRVariable& variable) {
        if (variable.storage != spv::StorageClassUniform && variable.storage != spv::StorageClassStorageBuffer) return;
        // Where a buffer and its struct have one name between them, the buffer keeps it.
        const uint32_t block = get<SPIRType>(variable.basetype).self;
        const std::string name = get_name(block);
        if (name.empty() || (!get_name(id).empty() && get_name(id) != name)) return;
        set_name(id, name);
        set_name(block, name + (name.ends_with('_') ? "block" : "_block"));
    });
    const uint32_t entry_point = ir.default_entry_point;
    std::string& entry_name = ir.meta[entry_point].decoration.alias;
    rename_if_reserved(entry_name, false);
    for (auto& [id, meta] : ir.meta) {
        if (id == entry_point) continue;
        std::string& name = meta.decoration.alias;
        if (name.empty() && meta.members.empty()) continue;
        rename_if_reserved(name, false);
        ++name_counts_[name];
        if (name == entry_name) name += '_';  // Metal finds a function by its name alone.
        for (auto& member : meta.members) rename_if_reserved(member.alias, true);
    }
    rename_members_that_hide_types();
}

// HLSL allows `struct Scene { Light Light; Light other; };`. In C++ the first member hides the type from the second.
void Writer::rename_members_that_hide_types() {
    ir.for_each_typed_id<SPIRType>([&](uint32_t id, const SPIRType& type) {
        if (type.self != id || type.member_types.empty()) return;
        std::unordered_set<std::string> later_types;
        for (auto index = static_cast<uint32_t>(type.member_types.size()); index-- > 0;) {
            const std::string& name = get_member_name(id, index);
            if (later_types.contains(name)) set_member_name(id, index, name + '_');
            const std::string& type_name = get_name(get<SPIRType>(type.member_types[index]).self);
            if (!type_name.empty()) later_types.insert(type_name);
        }
    });
}

void Writer::emit_header() {
    if (std::exchange(first_pass_, false)) {
        msl_options.set_msl_version(3, 0);
        restore_long_functions();
        choose_boolean_members();
        pass_inputs_whole();
        zero_variables();
        make_discard_conditional();
        mask_by_alpha();
        discard_masked_fragments();
        // This drops the emulation of texture atomics, which needs every such texture to be linear and 2D.
        [](auto& writer) {
            if constexpr (requires { writer.msl_options.readwrite_texture_fences; })
                writer.msl_options.readwrite_texture_fences = false;  // Later releases have the same fence as below.
            if constexpr (requires { writer.atomic_image_vars; }) writer.atomic_image_vars.clear();
        }(*this);
        spv_function_implementations.erase(SPVFuncImplImage2DAtomicCoords);
        predict_temporaries();
        watch_global_variables();
        keep_stores_to_parameters();
    }
    count_endless_loops();
    CompilerMSL::emit_header();
    for (const char* helper : helpers_) statement(helper);
}

void Writer::require_helper(const char* text) {
    if (std::find(helpers_.begin(), helpers_.end(), text) != helpers_.end()) return;
    helpers_.push_back(text);
    force_recompile_guarantee_forward_progress();
}

// SPIRV-Cross copies every global name for each function, which is quadratic. So it forgets the names of functions that
// nothing else has, or can be given by adding "_1".
void Writer::emit_function_prototype(spirv_cross::SPIRFunction& function, const spirv_cross::Bitset& flags) {
    CompilerMSL::emit_function_prototype(function, flags);
    const std::string& name = get_name(function.self);
    const size_t stem = name.find_last_not_of("0123456789");
    const bool may_be_given =
        stem < name.size() - 1 && name[stem] == '_' &&
        (name_counts_.contains(name.substr(0, stem)) || name_counts_.contains(name.substr(0, stem + 1)));
    if (function.self != ir.default_entry_point && name_counts_[name] == 1 && !may_be_given) resource_names.erase(name);
}

void Writer::emit_instruction(const spirv_cross::Instruction& instruction) {
    const auto op = static_cast<spv::Op>(instruction.op);
    const uint32_t* operands = stream(instruction);
    if (op == spv::OpImageTexelPointer) return point_at_texel(operands[1], {operands[2], operands[3]});
    if (op == spv::OpLoopMerge) return emit_loop_count();
    if (op == spv::OpLoad) return emit_load(instruction);
    if (gather_four_offsets(instruction) || store_boolean_component(instruction) || reduce_booleans(instruction))
        return;
    if (members_are_shorts_ && convert_boolean_member(instruction)) return;
    if (op == spv::OpImageQueryLod) return emit_lod_query(instruction);
    if (op == spv::OpMemoryBarrier && get_execution_model() == spv::ExecutionModelGLCompute)
        return emit_memory_fence(instruction);
    if (op == spv::OpImageRead) fence_before_read(operands[2]);
    if (!texels_.empty()) {
        for (const TextureAtomic& atomic : texture_atomics) {
            if (atomic.op != op) continue;
            const auto texel = texels_.find(operands[op == spv::OpAtomicStore ? 0 : 2]);
            if (texel != texels_.end()) return emit_texture_atomic(op, atomic.method, operands, texel->second);
        }
    }
    CompilerMSL::emit_instruction(instruction);
}

// Metal's SIMD-group functions take only numbers, which release 1.3.239 overlooks.
bool Writer::reduce_booleans(const spirv_cross::Instruction& instruction) {
    if (instruction.op < spv::OpGroupNonUniformLogicalAnd || instruction.op > spv::OpGroupNonUniformLogicalXor)
        return false;
    const uint32_t* operands = stream(instruction);
    const bool in_fours = operands[3] == spv::GroupOperationClusteredReduce && evaluate_constant_u32(operands[5]) == 4;
    if (operands[3] != spv::GroupOperationReduce && !in_fours) return false;
    constexpr const char* names[] = {"and", "or", "xor"};
    const std::string function =
        fmt::format("{}_{}", in_fours ? "quad" : "simd", names[instruction.op - spv::OpGroupNonUniformLogicalAnd]);
    emit_unary_func_op_cast(operands[0], operands[1], operands[4], function.c_str(), SPIRType::UShort,
                            SPIRType::UShort);
    register_control_dependent_expression(operands[1]);
    return true;
}

// The inherited version writes each of these from the namespace `fast`, where NaN and infinity are undefined.
void Writer::emit_glsl_op(uint32_t type, uint32_t id, uint32_t op, const uint32_t* arguments, uint32_t count) {
    switch (op) {
    case GLSLstd450FMin: op = GLSLstd450NMin; break;
    case GLSLstd450FMax: op = GLSLstd450NMax; break;
    case GLSLstd450FClamp: op = GLSLstd450NClamp; break;
    case GLSLstd450Sinh: return emit_unary_func_op(type, id, arguments[0], "sinh");
    case GLSLstd450Cosh: return emit_unary_func_op(type, id, arguments[0], "cosh");
    // Later releases write powr, which has no value for a negative base.
    case GLSLstd450Pow: return emit_binary_func_op(type, id, arguments[0], arguments[1], "pow");
    case GLSLstd450UnpackUnorm2x16:
    case GLSLstd450UnpackSnorm2x16: return emit_unpack_2x16(type, id, op == GLSLstd450UnpackSnorm2x16, arguments[0]);
    case GLSLstd450InterpolateAtOffset: {
        // Metal measures from the pixel's corner, up to 15/16. SPIRV-Cross adds 7/16, which falls short of the centre.
        const std::string offset = fmt::format("min({} + 0.0625, 0.5)", to_enclosed_unpacked_expression(arguments[1]));
        const uint32_t moved[] = {arguments[0], add_expression(offset, arguments[1])};
        forced_temporaries.insert(id);  // The new expression does not know what it reads.
        return CompilerMSL::emit_glsl_op(type, id, op, moved, count);
    }
    case GLSLstd450Normalize:
        if (get<SPIRType>(type).vecsize > 1) return emit_unary_func_op(type, id, arguments[0], "normalize");
        break;
    default: break;
    }
    CompilerMSL::emit_glsl_op(type, id, op, arguments, count);
}

// The inherited version writes 0.1 as 0.100000001490116119384765625, and takes its time over it.
std::string Writer::constant_expression_vector(const spirv_cross::SPIRConstant& constant, uint32_t column) {
    const uint32_t size = constant.vector_size();
    bool plain = get<SPIRType>(constant.constant_type).basetype == SPIRType::Float;
    bool splat = true;
    for (uint32_t i = 0; plain && i < size; ++i) {
        plain = std::isfinite(constant.scalar_f32(column, i)) && constant.specialization_constant_id(column, i) == 0;
        splat = splat && constant.scalar(column, i) == constant.scalar(column, 0);
    }
    if (!plain) return CompilerMSL::constant_expression_vector(constant, column);
    std::string text = float_literal(constant.scalar_f32(column, 0));
    for (uint32_t i = 1; !splat && i < size; ++i) text += ", " + float_literal(constant.scalar_f32(column, i));
    return size == 1 ? text : fmt::format("float{}({})", size, text);
}

void Writer::point_at_texel(uint32_t pointer, Texel texel) {
    texels_[pointer] = texel;
    const auto* variable = maybe_get_backing_variable(texel.image);
    for (const spv::Decoration restriction : {spv::DecorationNonReadable, spv::DecorationNonWritable}) {
        if (!variable || !has_decoration(variable->self, restriction)) continue;
        unset_decoration(variable->self, restriction);
        force_recompile_guarantee_forward_progress();
    }
}

std::string Writer::texel_arguments(Texel texel) {
    const auto& image = expression_type(texel.image).image;
    const auto at = [&] { return to_enclosed_unpacked_expression(texel.coordinate); };
    switch (image.dim) {
    case spv::DimBuffer: return fmt::format("uint({})", at());
    case spv::Dim1D:
        return image.arrayed ? fmt::format("uint2({}.x, 0), uint({}.y)", at(), at())
                             : fmt::format("uint2({}, 0)", at());
    case spv::Dim2D:
        return image.arrayed ? fmt::format("uint2({}.xy), uint({}.z)", at(), at()) : fmt::format("uint2({})", at());
    case spv::Dim3D: return fmt::format("uint3({})", at());
    default: throw spirv_cross::CompilerError("Metal 3 has no atomics on cube textures; view it as a 2D array");
    }
}

void Writer::emit_texture_atomic(spv::Op op, const char* method, const uint32_t* operands, Texel texel) {
    const SPIRType& scalar = get<SPIRType>(expression_type(texel.image).image.type);
    const bool is_signed = scalar.basetype == SPIRType::Int;
    if (!is_signed && scalar.basetype != SPIRType::UInt) {
        throw spirv_cross::CompilerError("Metal has atomics only on textures of 32-bit integers");
    }
    const std::string vector = is_signed ? "int4" : "uint4";
    const auto call = [&](const char* name, const std::string& more) {
        return fmt::format("{}.{}({}{})", to_expression(texel.image), name, texel_arguments(texel), more);
    };
    const auto value = [&](size_t index) {
        return fmt::format(", {}({})", vector, to_unpacked_expression(operands[index]));
    };

    std::string old;
    if (op != spv::OpAtomicStore) {
        emit_uninitialized_temporary_expression(operands[0], operands[1]);
        old = to_name(operands[1]);
    }
    const bool guarded = op != spv::OpAtomicLoad && needs_frag_discard_checks();
    if (guarded) statement("if (!", builtin_to_glsl(spv::BuiltInHelperInvocation, spv::StorageClassInput), ")");
    begin_scope();
    const bool is_minimum = op == spv::OpAtomicSMin || op == spv::OpAtomicUMin;
    const bool other_sign = is_signed ? op == spv::OpAtomicUMin || op == spv::OpAtomicUMax
                                      : op == spv::OpAtomicSMin || op == spv::OpAtomicSMax;
    if (op == spv::OpAtomicStore) {
        statement(call(method, value(3)), ";");
    } else if (op == spv::OpAtomicLoad) {
        statement(old, " = ", call(method, ""), ".x;");
    } else if (op == spv::OpAtomicCompareExchange) {
        // Metal's exchange may fail although the values were equal.
        statement(vector, " spvSeen = ", vector, "(", to_unpacked_expression(operands[7]), ");");
        statement("while (!", call(method, ", &spvSeen" + value(6)),
                  " && spvSeen.x == ", to_enclosed_unpacked_expression(operands[7]), ") {}");
        statement(old, " = spvSeen.x;");
    } else if (other_sign) {
        // Metal takes the comparison's sign from the texture.
        const std::string best =
            fmt::format(", &spvSeen, {0}({1}({2}(spvSeen.x), {2}({3})))", vector, is_minimum ? "min" : "max",
                        is_signed ? "uint" : "int", to_unpacked_expression(operands[5]));
        statement(vector, " spvSeen = ", call("atomic_load", ""), ";");
        statement("while (!", call("atomic_compare_exchange_weak", best), ") {}");
        statement(old, " = spvSeen.x;");
    } else {
        const bool by_one = op == spv::OpAtomicIIncrement || op == spv::OpAtomicIDecrement;
        statement(old, " = ", call(method, by_one ? ", " + vector + "(1)" : value(5)), ".x;");
    }
    end_scope();
    flush_all_atomic_capable_variables();
}

// Without a fence, a thread on Metal may not see what it has just written to a texture.
void Writer::fence_before_read(uint32_t image) {
    const auto* variable = maybe_get_backing_variable(image);
    if (!variable || has_decoration(variable->self, spv::DecorationNonWritable)) return;
    if (expression_type(image).image.dim == spv::DimSubpassData) return;
    require_helper(image_fence);
    statement("spvImageFence(", to_expression(image), ");");
}

}  // namespace planish::msl
