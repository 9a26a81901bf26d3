// Members for which SPIRV-Cross writes MSL that does not compile. Release 1.3.239 declares a struct's booleans as
// shorts, and then builds it from bools.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "shader/msl/writer.h"

namespace planish::msl {

using spirv_cross::SPIRType;

// SPIRV-Cross does not check the stride of an array whose length is the literal 1, though its elements may be arrays
// that need padding or packing. A constant stands in for the literal.
void Writer::check_inner_strides() {
    std::vector<uint32_t> arrays;
    ir.for_each_typed_id<SPIRType>([&](uint32_t id, const SPIRType& type) {
        const bool holds_one_array = type.array.size() > 1 && type.array_size_literal.back() && type.array.back() == 1;
        if (holds_one_array && has_decoration(id, spv::DecorationArrayStride)) arrays.push_back(id);
    });
    if (arrays.empty()) return;
    const uint32_t one = ir.increase_bound_by(1);
    set<spirv_cross::SPIRConstant>(one, get_uint_type_id(), 1U, false);
    for (const uint32_t id : arrays) {
        get<SPIRType>(id).array.back() = one;
        get<SPIRType>(id).array_size_literal.back() = false;
    }
}

bool Writer::has_boolean(const SPIRType& type) const {
    return type.basetype == SPIRType::Boolean ||
           std::any_of(type.member_types.begin(), type.member_types.end(),
                       [&](uint32_t member) { return has_boolean(get<SPIRType>(member)); });
}

// Later releases convert to shorts and back, but not arrays of arrays. They may do so only where it is needed: by
// Dawn's MetalReplaceWorkgroupBoolWithU32, a threadgroup cannot hold a bool on Intel's and AMD's GPUs.
void Writer::choose_boolean_members() {
    bool are_shared = false;
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t, const spirv_cross::SPIRVariable& variable) {
        if (variable.storage != spv::StorageClassWorkgroup) return;
        const SPIRType& type = get<SPIRType>(get<SPIRType>(variable.basetype).self);
        are_shared = are_shared || (type.basetype == SPIRType::Struct && has_boolean(type));
    });
    [&](auto& features) {
        if constexpr (requires { features.boolean_in_struct_remapped_type; }) {
            members_are_shorts_ = are_shared;
            if (!are_shared) features.boolean_in_struct_remapped_type = SPIRType::Boolean;
        }
    }(backend);
}

void Writer::emit_struct_member(const SPIRType& parent, uint32_t type, uint32_t index, const std::string& qualifier,
                                uint32_t base_offset) {
    spv::BuiltIn builtin{};
    if (is_member_builtin(parent, index, &builtin) && builtin == spv::BuiltInPointSize && desc_.emulate) {
        // make_point_size_optional has added the last constant.
        return statement("float ", to_member_name(parent, index), " [[point_size, function_constant(",
                         to_name(get_specialization_constants().back().id), ")]];");
    }
    if (members_are_shorts_ || get<SPIRType>(type).basetype != SPIRType::Boolean ||
        has_member_decoration(parent.self, index, spv::DecorationBuiltIn)) {
        return CompilerMSL::emit_struct_member(parent, type, index, qualifier, base_offset);
    }
    statement(variable_decl(get<SPIRType>(type), to_member_name(parent, index)), ";");
}

bool Writer::is_boolean_member(uint32_t pointer, const SPIRType& type) {
    if (members_are_shorts_) return false;
    const auto* variable = type.basetype == SPIRType::Boolean ? maybe_get_backing_variable(pointer) : nullptr;
    return variable && get_variable_data_type(*variable).basetype == SPIRType::Struct;
}

void Writer::cast_to_variable_store(uint32_t target, std::string& expression, const SPIRType& type) {
    if (!is_boolean_member(target, type)) CompilerMSL::cast_to_variable_store(target, expression, type);
}

void Writer::cast_from_variable_load(uint32_t source, std::string& expression, const SPIRType& type) {
    if (!is_boolean_member(source, type)) CompilerMSL::cast_from_variable_load(source, expression, type);
}

// SPIRV-Cross converts a struct's shorts when they go through a pointer, but not when they are part of a value.
bool Writer::convert_boolean_member(const spirv_cross::Instruction& instruction) {
    const bool inserts = instruction.op == spv::OpCompositeInsert;
    if (!inserts && instruction.op != spv::OpCompositeExtract) return false;
    const uint32_t* operands = stream(instruction);
    if (!operands) return false;
    const uint32_t whole = operands[inserts ? 3 : 2];
    const SPIRType& part = inserts ? expression_type(operands[2]) : get<SPIRType>(operands[0]);
    if (part.basetype != SPIRType::Boolean || expression_type(whole).basetype != SPIRType::Struct) return false;

    if (inserts) {
        spirv_cross::EmbeddedInstruction insertion;
        insertion.op = instruction.op;
        insertion.length = instruction.length;
        insertion.ops.insert(insertion.ops.end(), operands, operands + instruction.length);
        insertion.ops[2] =
            add_expression(converted_booleans(to_enclosed_expression(operands[2]), part, "short"), operands[2]);
        CompilerMSL::emit_instruction(insertion);
        return true;
    }
    std::string text = to_enclosed_expression(whole);
    const SPIRType* type = &expression_type(whole);
    for (const uint32_t index : std::span(operands + 3, instruction.length - 3)) {
        const bool is_struct = type->array.empty() && type->basetype == SPIRType::Struct;
        text += is_struct ? "." + to_member_name(*type, index) : fmt::format("[{}]", index);
        type = &get<SPIRType>(is_struct ? type->member_types[index] : type->parent_type);
    }
    emit_op(operands[0], operands[1], converted_booleans(text, part, "bool"), false);
    return true;
}

std::string Writer::converted_booleans(const std::string& text, const SPIRType& type, const char* scalar) {
    std::string name = type_to_glsl(type);
    name.replace(name.find("bool"), 4, scalar);
    if (type.array.empty()) return fmt::format("{}({})", name, text);
    std::vector<std::string> elements(to_array_size_literal(type));
    for (size_t i = 0; i < elements.size(); ++i)
        elements[i] = converted_booleans(fmt::format("{}[{}]", text, i), get<SPIRType>(type.parent_type), scalar);
    return fmt::format("{}({{ {} }})", name, fmt::join(elements, ", "));
}

// The inherited version reaches a component through a pointer to bool, though a threadgroup boolean is a short.
auto Writer::prepare_access_chain_for_scalar_access(std::string& expression, const SPIRType& type,
                                                    spv::StorageClass storage, bool& is_packed)
    -> decltype(CompilerMSL::prepare_access_chain_for_scalar_access(expression, type, storage, is_packed)) {
    // No storage class but a buffer's or a threadgroup's is reached that way.
    if (type.basetype == SPIRType::Boolean) storage = spv::StorageClassFunction;
    return CompilerMSL::prepare_access_chain_for_scalar_access(expression, type, storage, is_packed);
}

// A function that interpolates an input needs the struct of them all. If clip distances are among them, SPIRV-Cross
// takes it for a block of built-in values, and passes those members in its place.
void Writer::pass_inputs_whole() {
    if (get_execution_model() != spv::ExecutionModelFragment) return;
    const auto is_stray_member = [&](const spirv_cross::SPIRFunction::Parameter& parameter) {
        return parameter.alias_global_variable && !get<spirv_cross::SPIRVariable>(parameter.id).basevariable;
    };
    std::vector<uint32_t> functions;
    ir.for_each_typed_id<spirv_cross::SPIRFunction>([&](uint32_t id, spirv_cross::SPIRFunction& function) {
        auto& parameters = function.arguments;
        const auto strays = std::remove_if(parameters.begin(), parameters.end(), is_stray_member);
        if (strays == parameters.end()) return;
        parameters.erase(strays, parameters.end());
        functions.push_back(id);
    });
    for (const uint32_t function : functions) {
        const uint32_t id = ir.increase_bound_by(1), type = get<spirv_cross::SPIRVariable>(stage_in_var_id).basetype;
        set<spirv_cross::SPIRVariable>(id, type, spv::StorageClassFunction, 0, stage_in_var_id);
        set_name(id, to_name(stage_in_var_id));
        get<spirv_cross::SPIRFunction>(function).add_parameter(type, id, true);
    }
}

// A member that is packed or padded has another type in MSL than its value has. SPIRV-Cross converts it at each use,
// but for the many uses that it forgets.
void Writer::emit_load(const spirv_cross::Instruction& instruction) {
    const uint32_t* operands = stream(instruction);
    // SPIRV-Cross gathers a column of a matrix that is stored by rows with a constructor of the pointer's type.
    auto* pointer = maybe_get<spirv_cross::SPIRExpression>(operands[2]);
    const bool is_gathered = pointer && pointer->need_transpose;
    const uint32_t pointer_type = is_gathered ? uint32_t{std::exchange(pointer->expression_type, operands[0])} : 0;
    CompilerMSL::emit_instruction(instruction);
    if (is_gathered) pointer->expression_type = pointer_type;

    const uint32_t id = operands[1];
    auto* value = maybe_get<spirv_cross::SPIRExpression>(id);
    if (!value || value->need_transpose) return;
    const bool is_packed = has_extended_decoration(id, spirv_cross::SPIRVCrossDecorationPhysicalTypePacked);
    const uint32_t stored_as = get_extended_decoration(id, spirv_cross::SPIRVCrossDecorationPhysicalTypeID);
    const SPIRType& type = expression_type(id);
    if ((!is_packed && !stored_as) || type.basetype == SPIRType::Struct || !type.array.empty()) return;
    value->expression = unpack_expression_type(value->expression, type, stored_as, is_packed, false);
    unset_extended_decoration(id, spirv_cross::SPIRVCrossDecorationPhysicalTypePacked);
    unset_extended_decoration(id, spirv_cross::SPIRVCrossDecorationPhysicalTypeID);
}

}  // namespace planish::msl
