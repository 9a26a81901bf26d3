/// The compatibility profile's arrays of positions, normals, colours and the like.
#include "api/debug_output.h"
#include "api/entry_point.h"
#include "api/rows.h"
#include "draw/draw.h"
#include "legacy/selection.h"
#include "objects/array_rules.h"

namespace planish::gl {
namespace {

struct ConventionalArray {
    GLenum name;
    GLenum pointer_name;
    ArrayRules rules;
    Conversion conversion = Conversion::to_float;
};

constexpr uint16_t color_types = component::integers | component::real | component::packed;

/// From attribute_position on. The last serves every texture unit.
constexpr ConventionalArray conventional_arrays[] = {
    {GL_VERTEX_ARRAY, GL_VERTEX_ARRAY_POINTER, {component::coordinates, 2, 4}},
    {GL_NORMAL_ARRAY,
     GL_NORMAL_ARRAY_POINTER,
     {component::coordinates | component::int8, 3, 3},
     Conversion::normalized},
    {GL_COLOR_ARRAY, GL_COLOR_ARRAY_POINTER, {color_types, 3, 4, true}, Conversion::normalized},
    {GL_SECONDARY_COLOR_ARRAY, GL_SECONDARY_COLOR_ARRAY_POINTER, {color_types, 3, 4, true}, Conversion::normalized},
    {GL_FOG_COORD_ARRAY, GL_FOG_COORD_ARRAY_POINTER, {component::real, 1, 1}},
    {GL_INDEX_ARRAY,
     GL_INDEX_ARRAY_POINTER,
     {component::uint8 | component::int16 | component::int32 | component::real}},
    {GL_EDGE_FLAG_ARRAY, GL_EDGE_FLAG_ARRAY_POINTER, {component::uint8}},
    {GL_TEXTURE_COORD_ARRAY, GL_TEXTURE_COORD_ARRAY_POINTER, {component::coordinates}},
};

/// attribute_texture_coord0 stands for that of the client's active texture.
Attribute selected(const Context& gl, Attribute attribute) {
    return attribute == attribute_texture_coord0 ? texture_coord_attribute(gl.vertex_arrays.client_texture) : attribute;
}

Attribute find_conventional(const Context& gl, GLenum ConventionalArray::*column, GLenum name, const char* what) {
    const auto* row = std::ranges::find(conventional_arrays, name, column);
    if (row == std::end(conventional_arrays) || !gl.is(Api::compatibility)) fail_enum(name, what);
    return selected(gl, static_cast<Attribute>(attribute_position + (row - conventional_arrays)));
}

/// Some programs call it for each array of each draw. Flattened, it builds the format in a register.
template <Attribute attribute>
[[gnu::flatten]] void sized_pointer(Context& gl, GLint size, GLenum type, GLsizei stride, const void* pointer) {
    const ConventionalArray& row = conventional_arrays[attribute - attribute_position];
    const VertexFormat format = checked_vertex_format(gl, row.rules, size, type, row.conversion);
    point_array(gl, selected(gl, attribute), format, stride, pointer);
}

template <Attribute attribute, GLint size>
void unsized_pointer(Context& gl, GLenum type, GLsizei stride, const void* pointer) {
    sized_pointer<attribute>(gl, size, type, stride, pointer);
}

void edge_flag_pointer(Context& gl, GLsizei stride, const void* pointer) {
    sized_pointer<attribute_edge_flag>(gl, 1, GL_UNSIGNED_BYTE, stride, pointer);
}

// EXT_vertex_array's calls take a count too, which means nothing to an implementation that copies at each draw.

template <Attribute attribute>
void counted_sized_pointer(Context& gl, GLint size, GLenum type, GLsizei stride, GLsizei, const void* pointer) {
    sized_pointer<attribute>(gl, size, type, stride, pointer);
}

template <Attribute attribute, GLint size>
void counted_pointer(Context& gl, GLenum type, GLsizei stride, GLsizei, const void* pointer) {
    sized_pointer<attribute>(gl, size, type, stride, pointer);
}

void counted_edge_flag_pointer(Context& gl, GLsizei stride, GLsizei, const GLboolean* pointer) {
    edge_flag_pointer(gl, stride, pointer);
}

template <bool enabled>
void set_client_state(Context& gl, GLenum name) {
    enable_array(gl, *gl.vertex_arrays.bound, find_conventional(gl, &ConventionalArray::name, name, "client array"),
                 enabled);
}

void client_active_texture(Context& gl, GLenum unit) {
    if (unit - GL_TEXTURE0 >= max_texture_coords) fail_enum(unit, "unit that has texture coordinates");
    gl.vertex_arrays.client_texture = unit - GL_TEXTURE0;
}

/// Table 10.6 of OpenGL 4.6's compatibility profile. Each array that has a size follows the one before it.
struct Interleaving {
    GLint texture_size, color_size;
    GLenum color_type;
    GLint normal_size, position_size;
};

/// From GL_V2F on.
constexpr Interleaving interleavings[] = {
    {0, 0, GL_NONE, 0, 2},          {0, 0, GL_NONE, 0, 3},  {0, 4, GL_UNSIGNED_BYTE, 0, 2},
    {0, 4, GL_UNSIGNED_BYTE, 0, 3}, {0, 3, GL_FLOAT, 0, 3}, {0, 0, GL_NONE, 3, 3},
    {0, 4, GL_FLOAT, 3, 3},         {2, 0, GL_NONE, 0, 3},  {4, 0, GL_NONE, 0, 4},
    {2, 4, GL_UNSIGNED_BYTE, 0, 3}, {2, 3, GL_FLOAT, 0, 3}, {2, 0, GL_NONE, 3, 3},
    {2, 4, GL_FLOAT, 3, 3},         {4, 4, GL_FLOAT, 3, 4},
};

void interleaved_arrays(Context& gl, GLenum format, GLsizei stride, const void* pointer) {
    require(stride >= 0, GL_INVALID_VALUE, "the stride {} is negative", stride);
    if (format - GL_V2F >= std::size(interleavings)) fail_enum(format, "format of interleaved arrays");
    const Interleaving& row = interleavings[format - GL_V2F];
    const GLint color_words = row.color_type == GL_UNSIGNED_BYTE ? 1 : row.color_size;
    if (stride == 0) stride = 4 * (row.texture_size + color_words + row.normal_size + row.position_size);

    VertexArray& arrays = *gl.vertex_arrays.bound;
    auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto add = [&](Attribute attribute, GLint size, GLenum type, Conversion conversion) {
        if (size != 0) {
            const VertexFormat element(size, type, conversion);
            point_array(gl, attribute, element, stride, reinterpret_cast<const void*>(address));
            address += element.bytes;
        }
        enable_array(gl, arrays, attribute, size != 0);
    };
    add(selected(gl, attribute_texture_coord0), row.texture_size, GL_FLOAT, Conversion::to_float);
    add(attribute_color, row.color_size, row.color_type, Conversion::normalized);
    add(attribute_normal, row.normal_size, GL_FLOAT, Conversion::normalized);
    add(attribute_position, row.position_size, GL_FLOAT, Conversion::to_float);
    for (const Attribute unused :
         {attribute_edge_flag, attribute_color_index, attribute_secondary_color, attribute_fog_coord})
        enable_array(gl, arrays, unused, false);
}

/// Quake III changes the arrays that it has locked, so each draw still copies them.
void lock_arrays(Context& gl, GLint first, GLsizei count) {
    require(first >= 0 && count > 0, GL_INVALID_VALUE, "first {} is negative, or count {} is not positive", first,
            count);
    require(gl.vertex_arrays.locked_count == 0, GL_INVALID_OPERATION, "the arrays are locked already");
    gl.vertex_arrays.locked_first = first;
    gl.vertex_arrays.locked_count = count;
}

void unlock_arrays(Context& gl) {
    require(gl.vertex_arrays.locked_count != 0, GL_INVALID_OPERATION, "the arrays are not locked");
    gl.vertex_arrays.locked_first = gl.vertex_arrays.locked_count = 0;
}

const void* state_pointer(const Context& gl, GLenum name) {
    if (name == GL_DEBUG_CALLBACK_FUNCTION) return reinterpret_cast<const void*>(gl.debug.callback);
    if (name == GL_DEBUG_CALLBACK_USER_PARAM) return gl.debug.user_parameter;
    if (name == GL_SELECTION_BUFFER_POINTER && gl.is(Api::compatibility)) return gl.selection.hits.data();
    if (name == GL_FEEDBACK_BUFFER_POINTER && gl.is(Api::compatibility)) return gl.selection.feedback.data();
    const Attribute attribute = find_conventional(gl, &ConventionalArray::pointer_name, name, "pointer");
    return gl.vertex_arrays.bound->arrays[attribute].given_pointer;
}

void get_pointer(Context& gl, GLenum name, void** pointer) {
    const void* found = state_pointer(gl, name);
    if (pointer) *pointer = const_cast<void*>(found);
}

void forget_if_deleted(Ref<BufferObject>& buffer) {
    if (buffer && buffer->deleted) buffer = nullptr;
}

Command save_client_arrays(Context& gl) {
    const DrawState& draws = gl.draws;
    return
        [object = gl.vertex_arrays.bound, contents = VertexArray(*gl.vertex_arrays.bound), buffer = gl.buffers.array,
         unit = gl.vertex_arrays.client_texture, restarts = draws.restarts, index = draws.restart_index](Context& gl) {
            gl.vertex_arrays.client_texture = unit;
            gl.draws.restarts = restarts;
            gl.draws.restart_index = index;
            gl.buffers.array = buffer;
            forget_if_deleted(gl.buffers.array);
            if (object->deleted) return;
            gl.vertex_arrays.bound = object;
            static_cast<VertexArray&>(*object) = contents;
            forget_if_deleted(object->index_buffer);
        };
}

const VertexArray::Array& bound_array(const Context& gl, Attribute attribute) {
    return gl.vertex_arrays.bound->arrays[selected(gl, attribute)];
}

template <Attribute attribute>
Capability array_capability() {
    return {conventional_arrays[attribute - attribute_position].name, Api::compatibility,
            [](Context& gl) { return gl.vertex_arrays.bound->has(selected(gl, attribute)); },
            [](Context& gl, bool on) { enable_array(gl, *gl.vertex_arrays.bound, selected(gl, attribute), on); }};
}

const Table<EntryPoint> conventional_array_calls = {
    GL_ENTRY(glVertexPointer, sized_pointer<attribute_position>, kind::legacy),
    GL_ENTRY(glColorPointer, sized_pointer<attribute_color>, kind::legacy),
    GL_ENTRY(glSecondaryColorPointer, sized_pointer<attribute_secondary_color>, kind::legacy),
    GL_ENTRY(glTexCoordPointer, sized_pointer<attribute_texture_coord0>, kind::legacy),
    GL_ENTRY(glNormalPointer, unsized_pointer<attribute_normal, 3>, kind::legacy),
    GL_ENTRY(glFogCoordPointer, unsized_pointer<attribute_fog_coord, 1>, kind::legacy),
    GL_ENTRY(glIndexPointer, unsized_pointer<attribute_color_index, 1>, kind::legacy),
    GL_ENTRY(glEdgeFlagPointer, edge_flag_pointer, kind::legacy),
    GL_ENTRY(glVertexPointerEXT, counted_sized_pointer<attribute_position>, kind::legacy),
    GL_ENTRY(glColorPointerEXT, counted_sized_pointer<attribute_color>, kind::legacy),
    GL_ENTRY(glTexCoordPointerEXT, counted_sized_pointer<attribute_texture_coord0>, kind::legacy),
    GL_ENTRY(glNormalPointerEXT, counted_pointer<attribute_normal, 3>, kind::legacy),
    GL_ENTRY(glIndexPointerEXT, counted_pointer<attribute_color_index, 1>, kind::legacy),
    GL_ENTRY(glEdgeFlagPointerEXT, counted_edge_flag_pointer, kind::legacy),
    GL_ENTRY(glEnableClientState, set_client_state<true>, kind::legacy),
    GL_ENTRY(glDisableClientState, set_client_state<false>, kind::legacy),
    GL_ENTRY(glClientActiveTexture, client_active_texture, kind::legacy),
    GL_ENTRY(glInterleavedArrays, interleaved_arrays, kind::legacy),
    GL_ENTRY(glGetPointerv, get_pointer),
    GL_ENTRY(glLockArraysEXT, lock_arrays, kind::legacy),
    GL_ENTRY(glUnlockArraysEXT, unlock_arrays, kind::legacy),
};

// clang-format off
#define GL_ARRAY_QUERIES(array, attribute)                                                         \
    GL_STATE(array##_STRIDE, compatibility, bound_array(gl, attribute).given_stride),              \
    GL_STATE(array##_BUFFER_BINDING, compatibility,                                                \
             gl.vertex_arrays.bound->binding_of(selected(gl, attribute)).buffer.name())
// clang-format on

const Table<StateQuery> conventional_array_queries = {
    GL_ARRAY_QUERIES(GL_VERTEX_ARRAY, attribute_position),
    GL_ARRAY_QUERIES(GL_NORMAL_ARRAY, attribute_normal),
    GL_ARRAY_QUERIES(GL_COLOR_ARRAY, attribute_color),
    GL_ARRAY_QUERIES(GL_SECONDARY_COLOR_ARRAY, attribute_secondary_color),
    GL_ARRAY_QUERIES(GL_FOG_COORD_ARRAY, attribute_fog_coord),
    GL_ARRAY_QUERIES(GL_INDEX_ARRAY, attribute_color_index),
    GL_ARRAY_QUERIES(GL_EDGE_FLAG_ARRAY, attribute_edge_flag),
    GL_ARRAY_QUERIES(GL_TEXTURE_COORD_ARRAY, attribute_texture_coord0),
    GL_STATE(GL_VERTEX_ARRAY_TYPE, compatibility, bound_array(gl, attribute_position).format.type),
    GL_STATE(GL_NORMAL_ARRAY_TYPE, compatibility, bound_array(gl, attribute_normal).format.type),
    GL_STATE(GL_COLOR_ARRAY_TYPE, compatibility, bound_array(gl, attribute_color).format.type),
    GL_STATE(GL_SECONDARY_COLOR_ARRAY_TYPE, compatibility, bound_array(gl, attribute_secondary_color).format.type),
    GL_STATE(GL_FOG_COORD_ARRAY_TYPE, compatibility, bound_array(gl, attribute_fog_coord).format.type),
    GL_STATE(GL_INDEX_ARRAY_TYPE, compatibility, bound_array(gl, attribute_color_index).format.type),
    GL_STATE(GL_TEXTURE_COORD_ARRAY_TYPE, compatibility, bound_array(gl, attribute_texture_coord0).format.type),
    GL_STATE(GL_VERTEX_ARRAY_SIZE, compatibility, bound_array(gl, attribute_position).format.size()),
    GL_STATE(GL_COLOR_ARRAY_SIZE, compatibility, bound_array(gl, attribute_color).format.size()),
    GL_STATE(GL_SECONDARY_COLOR_ARRAY_SIZE, compatibility, bound_array(gl, attribute_secondary_color).format.size()),
    GL_STATE(GL_TEXTURE_COORD_ARRAY_SIZE, compatibility, bound_array(gl, attribute_texture_coord0).format.size()),
    GL_STATE(GL_CLIENT_ACTIVE_TEXTURE, compatibility, GL_TEXTURE0 + gl.vertex_arrays.client_texture),
    GL_STATE(GL_ARRAY_ELEMENT_LOCK_FIRST_EXT, compatibility, gl.vertex_arrays.locked_first),
    GL_STATE(GL_ARRAY_ELEMENT_LOCK_COUNT_EXT, compatibility, gl.vertex_arrays.locked_count),
};

const Table<Capability> conventional_array_capabilities = {
    array_capability<attribute_position>(),  array_capability<attribute_normal>(),
    array_capability<attribute_color>(),     array_capability<attribute_secondary_color>(),
    array_capability<attribute_fog_coord>(), array_capability<attribute_color_index>(),
    array_capability<attribute_edge_flag>(), array_capability<attribute_texture_coord0>(),
};

const Table<AttributeGroup> client_array_groups = {{GL_CLIENT_VERTEX_ARRAY_BIT, save_client_arrays, true}};

const Table<Extension> conventional_array_extensions = {
    {"GL_EXT_compiled_vertex_array", Api::compatibility},
    {"GL_EXT_vertex_array", Api::compatibility},
};

}  // namespace
}  // namespace planish::gl
