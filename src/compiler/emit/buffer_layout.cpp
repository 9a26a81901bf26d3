#include "compiler/emit/buffer_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compiler/tree/fold.h"

namespace planish::compiler {
namespace {

/// What indexing a matrix gives, which is a column in GLSL. If its numbers lie apart, it is an array of them.
Uniform describe_vector(const Type* matrix, uint32_t index) {
    Uniform vector{.name = fmt::format("column{}", index), .scalar = machine_type(matrix->scalar)};
    if (matrix->column_major()) {
        vector.offset = 4 * index;
        vector.elements = matrix->columns;
        vector.stride = matrix->stride;
        vector.size = (vector.elements - 1) * vector.stride + 4;
    } else {
        vector.offset = index * matrix->stride;
        vector.columns = matrix->columns;
        vector.size = 4 * vector.columns;
    }
    return vector;
}

Uniform describe(std::string_view name, const Type* type, uint32_t offset, Arena& budget) {
    budget.charge(sizeof(Uniform) + name.size());
    Uniform uniform{.name = std::string(name), .offset = offset, .size = type->size(Packing::registers)};
    for (; type->is(Type::Kind::array); type = type->element) {
        uniform.elements = std::max(uniform.elements, 1U) * type->length;
        uniform.stride = stride_of(type, Packing::registers);
    }
    uniform.scalar = machine_type(type->scalar);
    uniform.rows = type->rows;
    uniform.columns = type->columns;
    uniform.column_major = type->column_major();
    if (type->is(Type::Kind::matrix) && type->stride && type->stride != 16) {
        // A Uniform has no other stride for a matrix, so this one is a struct of its vectors.
        budget.charge(type->rows * sizeof(Uniform));
        for (uint32_t i = 0; i < type->rows; ++i) uniform.members.push_back(describe_vector(type, i));
        uniform.rows = uniform.columns = 1;
        uniform.column_major = false;
    }
    for (const Field& field : type->fields) {
        if (!field.type->has_data()) continue;
        uniform.members.push_back(describe(field.name->text, field.type, field.offset(Packing::registers), budget));
    }
    return uniform;
}

BufferLayout place(const ConstantBuffer& buffer, Target target, bool reservations, bool apart = false) {
    const uint32_t most = buffer.is_tbuffer ? 1 << 27 : 4096 * 16;
    BufferLayout layout;
    layout.items.reserve(buffer.variables.size());
    // Those placed by hand come first, and the rest follow the last of them.
    for (const bool by_hand : {true, false}) {
        for (const Variable* variable : buffer.variables) {
            std::optional<uint64_t> offset = variable->packoffset;
            const Register* reserved = reservations ? find_register(variable->registers, 'c', target) : nullptr;
            if (reserved) offset = uint64_t{reserved->index} * 16;
            if (offset.has_value() != by_hand) continue;
            if (!offset) offset = aligned_offset(layout.size, variable->type, Packing::registers);
            if (*offset + variable->type->size(Packing::registers) > most) {
                fail(variable->location, "'{}' ends past the {} bytes that '{}' may have", variable->name->text, most,
                     buffer.name);
            }
            layout.items.push_back({variable, static_cast<uint32_t>(*offset)});
            layout.size = std::max(layout.size, layout.items.back().end());
            const bool is_aggregate = !variable->type->numeric() || variable->type->size(Packing::registers) > 16;
            if (apart && is_aggregate) layout.size = round_to_register(layout.size);
        }
    }
    const auto by_offset = [](const BufferLayout::Item& a, const BufferLayout::Item& b) { return a.offset < b.offset; };
    if (!std::is_sorted(layout.items.begin(), layout.items.end(), by_offset))
        std::stable_sort(layout.items.begin(), layout.items.end(), by_offset);
    layout.size = round_to_register(layout.size);
    return layout;
}

}  // namespace

BufferLayout lay_out(const ConstantBuffer& buffer, Target target, bool by_name) {
    const bool loose = buffer.name == loose_uniforms_buffer;
    BufferLayout layout = place(buffer, target, loose);
    for (size_t i = 1; i < layout.items.size(); ++i) {
        const Variable& variable = *layout.items[i].variable;
        if (layout.items[i].offset >= layout.items[i - 1].end()) continue;
        if (loose && by_name) return place(buffer, target, false);
        fail(variable.location, "'{}' overlaps '{}'", variable.name->text, layout.items[i - 1].variable->name->text);
    }
    return layout;
}

BufferLayout lay_out_apart(const ConstantBuffer& buffer) {
    return place(buffer, {}, false, true);
}

BufferLayout layout_of(const Type* structure) {
    BufferLayout layout{.size = round_to_register(structure->size(Packing::registers))};
    layout.items.reserve(structure->fields.size());
    for (const Field& field : structure->fields)
        layout.items.push_back({nullptr, field.offset(Packing::registers), field.name, field.type, nullptr});
    return layout;
}

void reflect(const BufferLayout& layout, Resource& resource, Arena& budget) {
    resource.size = layout.size;
    resource.uniforms.reserve(layout.items.size());
    for (const BufferLayout::Item& item : layout.items) {
        resource.uniforms.push_back(describe(item.name->text, item.type, item.offset, budget));
        const double* next = item.initial;
        if (!next) continue;
        if (resource.defaults.empty()) budget.charge(layout.size);
        resource.defaults.resize(layout.size);
        for_each_number(item.type, item.offset, Packing::registers, [&](uint32_t at, Scalar scalar) {
            const uint32_t bits = to_bits(*next++, scalar);
            std::memcpy(&resource.defaults[at], &bits, sizeof bits);
        });
    }
}

}  // namespace planish::compiler
