/// GLSL's keywords, built-in types and qualifiers.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "compiler/glsl/language/dialect.h"
#include "compiler/tree/type.h"

namespace planish::compiler::glsl {

/// Those that HLSL has too are its modifiers, since the emitter reads them.
namespace qualifier {
inline constexpr Modifiers in = modifier::in, out = modifier::out, const_ = modifier::const_,
                           uniform = modifier::uniform, shared = modifier::groupshared, precise = modifier::precise,
                           centroid = modifier::centroid, sample = modifier::sample, smooth = modifier::linear,
                           flat = modifier::nointerpolation, noperspective = modifier::noperspective,
                           coherent = modifier::globallycoherent, volatile_ = modifier::volatile_,
                           invariant = modifier::invariant;
inline constexpr Modifiers first_own = Modifiers{1} << 32;
inline constexpr Modifiers attribute = first_own, varying = first_own << 1, buffer = first_own << 2,
                           patch = first_own << 3, restrict_ = first_own << 4, readonly = first_own << 5,
                           writeonly = first_own << 6, lowp = first_own << 7, mediump = first_own << 8,
                           highp = first_own << 9, layout = first_own << 10, nonuniform = first_own << 11;

inline constexpr Modifiers storage = const_ | in | out | attribute | varying | uniform | buffer | shared,
                           auxiliary = centroid | sample | patch, interpolation = smooth | flat | noperspective,
                           memory = coherent | volatile_ | restrict_ | readonly | writeonly,
                           precision = lowp | mediump | highp;
}  // namespace qualifier

enum class Key : uint8_t {
    none,
    reserved,
    qualifier,
    numeric_type,
    opaque_type,
    counter_type,
    double_type,
    void_,
    break_,
    case_,
    continue_,
    default_,
    demote,
    discard,
    do_,
    else_,
    false_,
    for_,
    if_,
    precision,
    return_,
    struct_,
    subroutine,
    switch_,
    true_,
    unsigned_,
    while_,
};

struct Word {
    std::string_view text;
    Key key = Key::reserved;
    /// It is a keyword where the dialect has both of these.
    Need need = Need::never;
    Need also = Need::nothing;
    /// Elsewhere it cannot be a name from these versions on.
    uint16_t reserved_desktop = 0, reserved_es = 0;

    Modifiers qualifiers = 0;
    Scalar scalar = Scalar::float32;  ///< Of a numeric type, or of an opaque type's texels.
    uint8_t columns = 1;              ///< Of a matrix.
    uint8_t rows = 1;                 ///< The length of a vector or a column.
    ObjectClass object{};
};

/// Sets Name::glsl_word.
void classify(Name& name);
std::span<const Word> words();

/// The first of `qualifiers`, as it is spelt.
std::string_view qualifier_name(Modifiers qualifiers);

/// A matrix is a list of its columns, so GLSL's matCxR is the tree's matrix of C rows of R.
const Type* numeric_type(const Word& word);

/// A type as GLSL spells it.
std::string spell(const Type* type);

/// OpenGL's enumerant for a type that is no array or struct, such as GL_FLOAT_VEC3.
uint32_t gl_type(const Type* type);

/// An atomic_uint is a struct of a buffer and a byte offset in it.
inline bool is_counter(const Type* type) {
    return type->fields.size() == 2 && type->fields[0].type->is(ObjectKind::raw_buffer);
}

inline bool is_struct(const Type* type) {
    return type->is(Type::Kind::structure) && !is_counter(type);
}

/// A uniform or storage block is an object whose one element is the struct of its members.
inline bool is_block(const Type* type) {
    return type->is(ObjectKind::constant_buffer) || type->is(ObjectKind::structured_buffer);
}

inline bool is_image(const Type* type) {
    return type->object && type->object->has_texels() && type->object->access != Access::read;
}

inline bool is_unsized(const Type* type) {
    return type->is(Type::Kind::array) && !type->length;
}

/// Whether any of an array's dimensions lacks its length.
inline bool has_unsized_dimension(const Type* type) {
    return type->is(Type::Kind::array) && (!type->length || has_unsized_dimension(type->element));
}

/// Whether any of a type's scalars, vectors, matrices or objects passes the test. Each struct is visited once for each
/// time that it is a member, which limits::components bounds.
template <typename Test>
bool any_leaf(const Type* type, const Test& test) {
    type = innermost(type);
    if (!is_struct(type)) return test(type);
    for (const Field& field : type->fields) {
        if (any_leaf(field.type, test)) return true;
    }
    return false;
}

/// Whether two types from different sources are the same: structs match by their members' names and types.
bool matches(const Type* a, const Type* b);

enum class LayoutId : uint8_t {
    location,
    component,
    index,
    binding,
    offset,
    align,
    set,
    constant_id,
    push_constant,
    packing,
    majority,
    format,
    origin_upper_left,
    pixel_center_integer,
    depth,
    early_fragment_tests,
    local_size_x,
    local_size_y,
    local_size_z,
    local_size_x_id,
    local_size_y_id,
    local_size_z_id,
    primitive,
    max_vertices,
    invocations,
    stream,
    xfb_buffer,
    xfb_offset,
    xfb_stride,
    blend_support,
    count,
};

enum class BlockPacking : uint8_t { shared, packed, std140, std430, scalar };
enum class DepthLayout : uint8_t { any, greater, less, unchanged };
/// An input primitive is the number of its vertices.
enum class Primitive : uint8_t {
    points = 1,
    lines,
    triangles,
    lines_adjacency,
    triangles_adjacency = 6,
    line_strip,
    triangle_strip
};

struct LayoutWord {
    static constexpr int32_t takes_value = -1;

    std::string_view text;
    LayoutId id;
    Need need = Need::nothing;
    int32_t value =
        takes_value;  ///< An image format's is the Scalar of its texels, plus 256 times a number of its own.
};

const LayoutWord* find_layout_word(std::string_view text);
std::span<const LayoutWord> layout_words();

/// A set of LayoutIds.
template <typename... Ids>
constexpr uint32_t layouts(Ids... ids) {
    return (0U | ... | (1U << static_cast<int>(ids)));
}

/// All that stands before a type.
struct Qualifiers {
    Modifiers bits = 0;
    Location location = 0;
    uint32_t given = 0;  ///< The LayoutIds that have a value.
    std::array<int32_t, static_cast<size_t>(LayoutId::count)> values{};

    bool has(Modifiers any) const { return bits & any; }
    bool has(LayoutId id) const { return given & layouts(id); }
    int32_t get(LayoutId id, int32_t otherwise = -1) const {
        return has(id) ? values[static_cast<size_t>(id)] : otherwise;
    }
    void set(LayoutId id, int32_t value) {
        given |= layouts(id);
        values[static_cast<size_t>(id)] = value;
    }
    void inherit(const Qualifiers& outer, LayoutId id) {
        if (!has(id) && outer.has(id)) set(id, outer.get(id));
    }
};

}  // namespace planish::compiler::glsl
