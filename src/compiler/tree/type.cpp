#include "compiler/tree/type.h"

#include <algorithm>
#include <array>

namespace planish::compiler {
namespace {

constexpr size_t scalar_count = static_cast<size_t>(Scalar::float64) + 1;

/// Every scalar, vector and matrix type, shared by all programs.
struct NumericTypes {
    static constexpr size_t shapes = 1 + 4 + 3 * 16;

    static size_t matrix_shape(uint32_t rows, uint32_t columns, Majority majority) {
        return 5 + static_cast<size_t>(majority) * 16 + (rows - 1) * 4 + columns - 1;
    }

    NumericTypes() {
        none.canonical = &none;
        for (size_t scalar = 0; scalar < scalar_count; ++scalar) {
            for (size_t shape = 0; shape < shapes; ++shape) fill(static_cast<Scalar>(scalar), shape);
        }
    }

    void fill(Scalar scalar, size_t shape) {
        auto& row = types[static_cast<size_t>(scalar)];
        Type& type = row[shape];
        type.scalar = scalar;
        type.has_double = scalar == Scalar::float64;
        type.canonical = &type;
        type.kind = shape == 0 ? Type::Kind::scalar : shape < 5 ? Type::Kind::vector : Type::Kind::matrix;
        if (type.is(Type::Kind::vector)) type.columns = shape;
        if (type.is(Type::Kind::matrix)) {
            type.majority = static_cast<Majority>((shape - 5) / 16);
            type.rows = (shape - 5) % 16 / 4 + 1;
            type.columns = (shape - 5) % 4 + 1;
            type.canonical = &row[matrix_shape(type.rows, type.columns, Majority::unset)];
        }
        type.components = type.rows * type.columns;
        const uint32_t bytes = type.has_double ? 8 : 4;
        const uint32_t across = (type.column_major() ? type.rows : type.columns) * bytes;
        const uint32_t registers = type.column_major() ? type.columns : type.rows;
        type.sizes[static_cast<size_t>(Packing::registers)] = (registers - 1) * round_to_register(across) + across;
        type.sizes[static_cast<size_t>(Packing::tight)] = registers * across;
    }

    Type none;
    std::array<std::array<Type, shapes>, scalar_count> types;
};

const NumericTypes& numeric_types() {
    static const NumericTypes table;
    return table;
}

}  // namespace

ShapeFacts facts_of(TextureShape shape) {
    // In the order of TextureShape.
    static constexpr ShapeFacts rows[] = {
        {1, false, false, false}, {1, false, false, false}, {1, true, false, false}, {2, false, false, false},
        {2, true, false, false},  {2, false, true, false},  {2, true, true, false},  {3, false, false, false},
        {3, false, false, true},  {3, true, false, true},
    };
    return rows[static_cast<size_t>(shape)];
}

const Type* void_type() {
    return &numeric_types().none;
}

const Type* scalar_type(Scalar scalar) {
    return &numeric_types().types[static_cast<size_t>(scalar)][0];
}

const Type* vector_type(Scalar scalar, uint32_t columns) {
    return scalar_type(scalar) + columns;
}

const Type* matrix_type(Scalar scalar, uint32_t rows, uint32_t columns, Majority majority) {
    return scalar_type(scalar) + NumericTypes::matrix_shape(rows, columns, majority);
}

const Type* Type::with(Scalar other) const {
    return scalar_type(other) + (canonical - scalar_type(scalar));
}

uint32_t Type::children() const {
    switch (kind) {
    case Kind::vector: return columns;
    case Kind::matrix: return rows;
    case Kind::array: return length;
    default: return static_cast<uint32_t>(fields.size());
    }
}

const Type* Type::child(uint32_t index) const {
    switch (kind) {
    case Kind::vector: return scalar_type(scalar);
    case Kind::matrix: return vector_type(scalar, columns);
    case Kind::array: return element;
    default: return fields[index].type;
    }
}

uint32_t Type::first_object_of(uint32_t child) const {
    return kind == Kind::structure ? fields[child].first_object : kind == Kind::array ? child * element->objects : 0;
}

uint32_t Type::child_holding(uint32_t& component) const {
    if (kind != Kind::structure) {
        const uint32_t each = child(0)->components;
        return std::exchange(component, component % each) / each;
    }
    const auto field = --std::upper_bound(fields.begin(), fields.end(), component,
                                          [](uint32_t wanted, const Field& f) { return wanted < f.first_component; });
    component -= field->first_component;
    return static_cast<uint32_t>(field - fields.begin());
}

const Type* Type::leaf(uint32_t component) const {
    const Type* type = this;
    while (type->is(Kind::array) || type->is(Kind::structure)) type = type->child(type->child_holding(component));
    return type->numeric() ? scalar_type(type->scalar) : type;
}

std::array<uint32_t, 16> transposed_picks(const Type* matrix) {
    std::array<uint32_t, 16> picks{};
    for (uint32_t i = 0; i < matrix->components; ++i) picks[i] = i % matrix->rows * matrix->columns + i / matrix->rows;
    return picks;
}

uint32_t aligned_offset(uint32_t offset, const Type* type, Packing packing) {
    if (type->object) return offset;
    if (type->has_double) offset = (offset + 7) / 8 * 8;
    const bool fits = type->numeric() && offset % register_bytes + type->size(packing) <= register_bytes;
    return packing == Packing::tight || fits ? offset : round_to_register(offset);
}

uint32_t stride_of(const Type* type, Packing packing) {
    if (type->stride) return type->stride;
    const Type* unit = type->is(Type::Kind::array)
                           ? type->element
                           : vector_type(type->scalar, type->column_major() ? type->rows : type->columns);
    return packing == Packing::tight ? unit->size(packing) : round_to_register(unit->size(packing));
}

std::string_view to_string(Scalar scalar) {
    static constexpr std::string_view names[] = {"bool",       "min12int",   "min16int", "min16uint", "int",   "uint",
                                                 "min10float", "min16float", "half",     "float",     "double"};
    return names[static_cast<size_t>(scalar)];
}

std::string to_string(const Type* type) {
    std::string extents;
    for (; type->is(Type::Kind::array); type = type->element) extents += fmt::format("[{}]", type->length);
    switch (type->kind) {
    case Type::Kind::structure: return std::string(type->name ? type->name->text : "struct") + extents;
    case Type::Kind::object:
        return std::string(type->object->text) + (type->element ? '<' + to_string(type->element) + '>' : "") + extents;
    case Type::Kind::void_: return "void" + extents;
    default: break;
    }
    std::string text(to_string(type->scalar));
    if (type->is(Type::Kind::matrix)) text += {static_cast<char>('0' + type->rows), 'x'};
    if (!type->is(Type::Kind::scalar)) text += static_cast<char>('0' + type->columns);
    return text + extents;
}

void TypeTable::check_size(uint64_t components, uint64_t bytes, uint32_t depth, Location location) const {
    const uint32_t most = in_buffer ? limits::buffer_components : limits::components;
    if (components > most || bytes > uint64_t{most} * register_bytes)
        fail_limit(location, "the number of components in this type", most);
    if (depth > limits::nesting) fail_limit(location, "the depth of nesting", limits::nesting);
}

const Type* TypeTable::array(const Type* element, uint32_t length, Location location) {
    if (length > limits::array_elements && !in_buffer)
        fail_limit(location, "the length of this array", limits::array_elements);
    if (element->is(Type::Kind::void_)) fail(location, "an array cannot hold void");
    if (const auto found = made_.find({nullptr, element, length}); found != made_.end()) return found->second;

    Type type{.kind = Type::Kind::array, .has_double = element->has_double, .length = length, .element = element};
    type.depth = element->depth + 1;
    check_size(uint64_t{element->components} * length, uint64_t{stride_of(&type, Packing::registers)} * length,
               type.depth, location);
    type.components = element->components * length;
    type.objects = element->objects * length;
    for (const Packing packing : {Packing::registers, Packing::tight}) {
        type.sizes[static_cast<size_t>(packing)] = (length - 1) * stride_of(&type, packing) + element->size(packing);
    }
    Type* made = arena_.make(type);
    made->canonical = element->canonical == element ? made : array(element->canonical, length, location);
    return made_[{nullptr, element, length}] = made;
}

const Type* TypeTable::object(const ObjectClass& object, const Type* element, uint32_t length) {
    const Type*& known = made_[{&object, element, length}];
    if (known) return known;
    Type* made = arena_.make(Type{.kind = Type::Kind::object,
                                  .length = length,
                                  .components = 1,
                                  .objects = 1,
                                  .element = element,
                                  .object = &object});
    made->depth = element ? element->depth + 1 : 0;
    return known = made->canonical = made;
}

const Type* TypeTable::structure(const Name* name, std::span<Field> fields, Location location) {
    Type* made = arena_.make(Type{.kind = Type::Kind::structure, .name = name});
    made->canonical = made;
    complete(*made, fields, location);
    return made;
}

void TypeTable::complete(Type& structure, std::span<Field> fields, Location location) {
    if (fields.size() > limits::members) fail_limit(location, "the number of members", limits::members);
    uint32_t data_fields = 0;
    for (Field& field : fields) {
        field.first_component = structure.components;
        field.first_object = structure.objects;
        field.data_index = data_fields;
        data_fields += field.type->has_data();
        structure.components += field.type->components;
        structure.objects += field.type->objects;
        structure.has_double |= field.type->has_double;
        structure.depth = std::max<uint16_t>(structure.depth, field.type->depth + 1);
        for (const Packing packing : {Packing::registers, Packing::tight}) {
            const auto index = static_cast<size_t>(packing);
            field.offsets[index] = aligned_offset(structure.sizes[index], field.type, packing);
            structure.sizes[index] = field.offsets[index] + field.type->size(packing);
        }
        check_size(structure.components, structure.size(Packing::registers), structure.depth, location);
    }
    structure.fields = arena_.copy(fields);
}

const Type* TypeTable::with_majority(const Type* type, Majority majority) {
    if (type->is(Type::Kind::matrix)) return matrix_type(type->scalar, type->rows, type->columns, majority);
    return type->is(Type::Kind::array) ? array(with_majority(type->element, majority), type->length, 0) : type;
}

}  // namespace planish::compiler
