// Two kinds of value for which SPIRV-Cross 1.3.239 writes MSL that does not compile: structs with booleans, which it
// declares with shorts and then builds from bools, and whole arrays in threadgroup memory.
#include <fmt/core.h>

#include "shader/msl/writer.h"

namespace planish::msl {

using spirv_cross::SPIRType;

namespace {

/// Later releases, which have this option, convert a struct's booleans themselves.
template <typename Options = spirv_cross::CompilerMSL::Options>
constexpr bool converts_boolean_members = requires(Options options) {
    options.readwrite_texture_fences;
};

}  // namespace

void Writer::emit_struct_member(const SPIRType& parent, uint32_t type, uint32_t index, const std::string& qualifier,
                                uint32_t base_offset) {
    if (declare_clip_distances(parent, index)) return;
    if (converts_boolean_members<> || get<SPIRType>(type).basetype != SPIRType::Boolean ||
        has_member_decoration(parent.self, index, spv::DecorationBuiltIn)) {
        return CompilerMSL::emit_struct_member(parent, type, index, qualifier, base_offset);
    }
    statement(variable_decl(get<SPIRType>(type), to_member_name(parent, index)), ";");
}

bool Writer::is_boolean_member(uint32_t pointer, const SPIRType& type) {
    if (converts_boolean_members<>) return false;
    const auto* variable = type.basetype == SPIRType::Boolean ? maybe_get_backing_variable(pointer) : nullptr;
    return variable && get_variable_data_type(*variable).basetype == SPIRType::Struct;
}

void Writer::cast_to_variable_store(uint32_t target, std::string& expression, const SPIRType& type) {
    if (!is_boolean_member(target, type)) CompilerMSL::cast_to_variable_store(target, expression, type);
}

void Writer::cast_from_variable_load(uint32_t source, std::string& expression, const SPIRType& type) {
    if (!is_boolean_member(source, type)) CompilerMSL::cast_from_variable_load(source, expression, type);
}

// The inherited version reaches a component through a pointer to bool, though a threadgroup boolean is a short.
auto Writer::prepare_access_chain_for_scalar_access(std::string& expression, const SPIRType& type,
                                                    spv::StorageClass storage, bool& is_packed)
    -> decltype(CompilerMSL::prepare_access_chain_for_scalar_access(expression, type, storage, is_packed)) {
    // No storage class but a buffer's or a threadgroup's is reached that way.
    if (type.basetype == SPIRType::Boolean) storage = spv::StorageClassFunction;
    return CompilerMSL::prepare_access_chain_for_scalar_access(expression, type, storage, is_packed);
}

bool Writer::copy_threadgroup_array(spv::Op op, const uint32_t* operands) {
    if (op != spv::OpLoad && op != spv::OpStore) return false;
    const bool is_load = op == spv::OpLoad;
    const uint32_t pointer = operands[is_load ? 2 : 0];
    const SPIRType& pointer_type = expression_type(pointer);
    if (pointer_type.storage != spv::StorageClassWorkgroup || pointer_type.array.empty()) return false;

    const SPIRType& array = get_pointee_type(pointer_type);
    if (is_load) emit_uninitialized_temporary_expression(operands[0], operands[1]);
    std::string loops, to = to_enclosed_expression(is_load ? operands[1] : pointer),
                       from = to_enclosed_expression(is_load ? pointer : operands[1]);
    for (auto level = static_cast<uint32_t>(array.array.size()); level-- > 0;) {
        loops +=
            fmt::format("for (uint spvAt{0} = 0; spvAt{0} < {1}; spvAt{0}++) ", level, to_array_size(array, level));
        to += fmt::format("[spvAt{}]", level);
        from += fmt::format("[spvAt{}]", level);
    }
    const SPIRType* element = &array;
    while (!element->array.empty()) element = &get<SPIRType>(element->parent_type);
    if (is_load) cast_from_variable_load(pointer, from, *element);
    if (!is_load) cast_to_variable_store(pointer, from, *element);
    statement(loops, to, " = ", from, ";");
    if (!is_load) register_write(pointer);
    return true;
}

}  // namespace planish::msl
