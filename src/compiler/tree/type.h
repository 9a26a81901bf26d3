#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include "compiler/syntax/arena.h"
#include "compiler/syntax/keywords.h"
#include "compiler/syntax/token.h"
#include "planish/reflection.h"

namespace planish::compiler {

/// In order of promotion: an operation on two of them takes the later.
enum class Scalar : uint8_t {
    boolean,
    min12int,
    min16int,
    min16uint,
    int32,
    uint32,
    min10float,
    min16float,
    half,
    float32,
    float64,
};

constexpr bool is_float(Scalar scalar) {
    return scalar >= Scalar::min10float;
}

/// What it is computed in. A double is only ever a float in transit: arithmetic on one is refused.
constexpr ScalarType machine_type(Scalar scalar) {
    if (scalar == Scalar::boolean) return ScalarType::boolean;
    if (is_float(scalar)) return ScalarType::float32;
    return scalar == Scalar::uint32 || scalar == Scalar::min16uint ? ScalarType::uint32 : ScalarType::int32;
}

constexpr Scalar scalar_of(ScalarType type) {
    constexpr Scalar scalars[] = {Scalar::float32, Scalar::int32, Scalar::uint32, Scalar::boolean};
    return scalars[static_cast<size_t>(type)];
}

enum class ObjectKind : uint8_t {
    sampler,
    comparison_sampler,
    texture,  ///< With TextureShape::none it is Direct3D 9's `texture`, which only a sampler's state can name.
    typed_buffer,
    structured_buffer,
    append_buffer,
    consume_buffer,
    raw_buffer,
    constant_buffer,
    state,
    view,
    shader,
    string,
    null,
    patch,  ///< No type has this kind: a patch is a constant array.
    stream,
};

enum class Access : uint8_t { read, write, ordered };

/// One row of the table of built-in object types.
struct ObjectClass {
    std::string_view text;
    ObjectKind kind;
    TextureShape shape = TextureShape::none;
    Access access = Access::read;
    bool has_sampler = false;  ///< A texture with a sampler of its own, as GLSL's sampler2D is.
    bool compares = false;     ///< That sampler is a comparison sampler.
    bool in_texels = false;    ///< Its coordinates are not normalised.

    bool is_sampler() const { return kind <= ObjectKind::comparison_sampler; }
    bool has_texels() const {
        return kind == ObjectKind::typed_buffer || (kind == ObjectKind::texture && shape != TextureShape::none);
    }
    bool is_structured() const { return kind >= ObjectKind::structured_buffer && kind <= ObjectKind::consume_buffer; }
};

/// How a texture of one shape is addressed. A typed buffer, whose shape is `none`, has one dimension.
struct ShapeFacts {
    uint8_t dimensions;  ///< Coordinates, without the layer.
    bool array;
    bool multisample;
    bool cube;

    uint32_t coordinates() const { return dimensions + array; }
    /// The numbers in its size: width, height and depth as far as it has them, then layers.
    uint32_t extents() const { return (cube ? 2 : dimensions) + array; }
};
ShapeFacts facts_of(TextureShape shape);

struct Type;
struct Function;

struct Semantic {
    std::string_view text;  ///< With its index; empty for none.
    Location location = 0;
};

enum class Packing : uint8_t {
    registers,  ///< A constant buffer's: nothing straddles 16 bytes, and arrays and structs start on such a boundary.
    tight,      ///< A structured buffer's.
};

struct Field {
    const Name* name = nullptr;
    const Type* type = nullptr;
    Semantic semantic;
    Modifiers modifiers = 0;
    Location location = 0;
    uint32_t first_component = 0;
    uint32_t first_object = 0;
    uint32_t data_index = 0;  ///< Among the fields that hold numbers.
    uint32_t offsets[2]{};    ///< For each Packing.

    uint32_t offset(Packing packing) const { return offsets[static_cast<size_t>(packing)]; }
};

/// A type's *components* are its scalars and objects in reading order, row by row for a matrix.
struct Type {
    enum class Kind : uint8_t { scalar, vector, matrix, array, structure, object, void_ };

    Kind kind = Kind::void_;
    Scalar scalar = Scalar::float32;
    uint8_t rows = 1;
    uint8_t columns = 1;
    Majority majority = Majority::unset;  ///< Unset counts as column-major.
    bool is_interface = false;
    bool has_double = false;
    uint16_t depth = 0;
    uint32_t length = 0;  ///< Of an array. One for a Texture2DMS of one sample.
    uint32_t stride = 0;  ///< Of an array or matrix that BlockLayout has placed.
    uint32_t components = 0;
    uint32_t objects = 0;
    uint32_t sizes[2]{};              ///< For each Packing, in bytes up to the last component.
    const Type* canonical = nullptr;  ///< The same type without majority.
    const Type* element = nullptr;    ///< Of an array, or an object's template argument.
    const ObjectClass* object = nullptr;
    const Name* name = nullptr;
    const Type* base = nullptr;
    std::span<const Field> fields;  ///< The base's come first.
    std::span<Function* const> methods;

    bool is(Kind wanted) const { return kind == wanted; }
    bool is(ObjectKind wanted) const { return object && object->kind == wanted; }
    bool numeric() const { return kind <= Kind::matrix; }
    bool is_single() const { return numeric() && components == 1; }
    bool has_data() const { return components > objects; }
    bool column_major() const { return kind == Kind::matrix && majority != Majority::row; }
    uint32_t size(Packing packing) const { return sizes[static_cast<size_t>(packing)]; }

    /// Components of a vector, rows of a matrix, elements or fields.
    uint32_t children() const;
    const Type* child(uint32_t index) const;
    uint32_t first_object_of(uint32_t child) const;

    /// A float1 is computed as a float, and a float1x3 as a float3.
    bool stands_for_child() const { return numeric() && children() == 1; }

    /// The child that holds a component, which becomes an index within that child.
    uint32_t child_holding(uint32_t& component) const;

    /// The scalar or object type of one component.
    const Type* leaf(uint32_t component) const;

    /// The same shape of another scalar.
    const Type* with(Scalar other) const;
};

inline bool same(const Type* a, const Type* b) {
    return a->canonical == b->canonical;
}

/// A type without its array dimensions.
inline const Type* innermost(const Type* type) {
    while (type->is(Type::Kind::array)) type = type->element;
    return type;
}

/// Whether any component is of a type that `test` accepts.
template <typename Test>
bool holds(const Type* type, const Test& test) {
    if (type->is(Type::Kind::array)) return holds(type->element, test);
    if (!type->is(Type::Kind::structure)) return test(type);
    return type->components &&
           std::any_of(type->fields.begin(), type->fields.end(), [&](const Field& f) { return holds(f.type, test); });
}

inline bool holds(const Type* type, ObjectKind kind) {
    return type->objects && holds(type, [&](const Type* leaf) { return leaf->is(kind); });
}

/// Whether `type` is `base`, or inherits from it.
inline bool derives_from(const Type* type, const Type* base) {
    while (type && type != base) type = type->base;
    return type;
}

const Type* void_type();
const Type* scalar_type(Scalar scalar);
const Type* vector_type(Scalar scalar, uint32_t columns);
const Type* matrix_type(Scalar scalar, uint32_t rows, uint32_t columns, Majority majority = Majority::unset);

inline const Type* scalar_or_vector(Scalar scalar, uint32_t columns) {
    return columns == 1 ? scalar_type(scalar) : vector_type(scalar, columns);
}

inline const Type* transposed(const Type* matrix) {
    return matrix_type(matrix->scalar, matrix->columns, matrix->rows);
}

/// A vector's components, in order.
inline constexpr uint32_t lanes[] = {0, 1, 2, 3};

/// For each component of the transpose of a matrix, which of the matrix's it is.
std::array<uint32_t, 16> transposed_picks(const Type* matrix);

inline constexpr uint32_t register_bytes = 16;

constexpr uint32_t round_to_register(uint32_t bytes) {
    return (bytes + register_bytes - 1) / register_bytes * register_bytes;
}

/// Where a value of `type` goes when the previous one ends at `offset`.
uint32_t aligned_offset(uint32_t offset, const Type* type, Packing packing);

/// Bytes between elements of an array, or between the registers of a matrix.
uint32_t stride_of(const Type* type, Packing packing);

/// Calls `visit(byte_offset, scalar)` for each number of a value at `offset`, in reading order.
template <typename Visit>
void for_each_number(const Type* type, uint32_t offset, Packing packing, const Visit& visit) {
    if (!type->has_data()) return;
    if (type->numeric()) {
        const uint32_t step = scalar_type(type->scalar)->size(packing), stride = stride_of(type, packing);
        for (uint32_t i = 0; i < type->components; ++i) {
            const uint32_t row = i / type->columns, column = i % type->columns;
            visit(offset + (type->column_major() ? column * stride + row * step : row * stride + column * step),
                  type->scalar);
        }
        return;
    }
    for (uint32_t i = 0; i < type->children(); ++i) {
        const bool array = type->is(Type::Kind::array);
        const uint32_t within = array ? i * stride_of(type, packing) : type->fields[i].offset(packing);
        for_each_number(type->child(i), offset + within, packing, visit);
    }
}

std::string to_string(const Type* type);
std::string_view to_string(Scalar scalar);

/// Makes the types that are not numeric. Equal arrays and objects are the same Type.
class TypeTable {
public:
    explicit TypeTable(Arena& arena) : arena_(arena) {}

    /// While set, a type may be as large as a buffer.
    bool in_buffer = false;

    const Type* array(const Type* element, uint32_t length, Location location);
    const Type* object(const ObjectClass& object, const Type* element = nullptr, uint32_t length = 0);
    /// A new type at each call.
    const Type* structure(const Name* name, std::span<Field> fields, Location location);

    /// Gives `structure` its fields, and places them.
    void complete(Type& structure, std::span<Field> fields, Location location);

    /// A matrix, or an array of them, with its majority set. Any other type is returned as it is.
    const Type* with_majority(const Type* type, Majority majority);

private:
    void check_size(uint64_t components, uint64_t bytes, uint32_t depth, Location location) const;

    Arena& arena_;
    std::map<std::tuple<const ObjectClass*, const Type*, uint32_t>, const Type*> made_;
};

}  // namespace planish::compiler
