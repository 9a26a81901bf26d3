/// Vertex array objects, and the arrays of generic attributes.
#include "objects/vertex_array.h"

#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/array_rules.h"
#include "objects/multi_bind.h"
#include "objects/name_calls.h"
#include "objects/on_object.h"

namespace planish::gl {

VertexArray::VertexArray() {
    for (uint8_t i = 0; i < attribute_count; ++i) arrays[i].binding = i;
    point(attribute_normal, {3, GL_FLOAT}, 0, nullptr);
    point(attribute_secondary_color, {3, GL_FLOAT}, 0, nullptr);
    point(attribute_fog_coord, {1, GL_FLOAT}, 0, nullptr);
    point(attribute_color_index, {1, GL_FLOAT}, 0, nullptr);
    point(attribute_edge_flag, {1, GL_UNSIGNED_BYTE}, 0, nullptr);
}

bool VertexArray::point(Attribute attribute, VertexFormat format, GLsizei stride, const void* pointer,
                        BufferObject* buffer) {
    Array& array = arrays[attribute];
    Binding& binding = bindings[attribute];
    const auto offset = reinterpret_cast<uintptr_t>(pointer);
    const uint32_t step = stride ? stride : format.bytes;
    const bool in_client = !buffer && pointer;
    const bool keeps_format = array.format == format && array.binding == attribute && array.relative_offset == 0;
    const bool keeps_place = binding.offset == offset && binding.buffer.get() == buffer && binding.stride == step &&
                             binding.in_client == in_client;
    array = {.format = format, .binding = attribute, .given_stride = stride, .given_pointer = pointer};
    if (binding.buffer.get() != buffer) binding.buffer = buffer;
    binding.offset = offset;
    binding.stride = step;
    binding.in_client = in_client;
    return !keeps_format || !keeps_place;
}

AttributeValue VertexArray::read(Context& gl, Attribute attribute, uint32_t element) const {
    const Array& array = arrays[attribute];
    const Binding& binding = binding_of(attribute);
    const uint64_t at = binding.offset + array.relative_offset + uint64_t{element} * binding.stride;
    if (binding.in_client) return array.format.decode(reinterpret_cast<const std::byte*>(at));
    BufferObject* buffer = binding.buffer.get();
    if (!buffer || at > buffer->size() || array.format.bytes > buffer->size() - at) return {};
    require_usable(*buffer, at, array.format.bytes);
    return array.format.decode(buffer->read(gl, at, array.format.bytes).data());
}

VertexArrayObject& vertex_array_to_edit(Context& gl) {
    VertexArrayObject& arrays = *gl.vertex_arrays.bound;
    require(arrays.name != 0 || gl.api != Api::core, GL_INVALID_OPERATION,
            "the core profile has no vertex array object of its own; make one, and call glBindVertexArray");
    return arrays;
}

VertexArrayObject& named_vertex_array(Context& gl, GLuint name) {
    if (name == 0 && gl.api != Api::core) return *gl.vertex_arrays.unnamed;
    VertexArrayObject* arrays = gl.vertex_arrays.names.find(name);
    require(arrays != nullptr, GL_INVALID_OPERATION,
            "{} names no vertex array object; make one with glCreateVertexArrays, or bind it first", name);
    return *arrays;
}

namespace {

constexpr ArrayRules float_rules{
    component::integers | component::real | component::fixed | component::packed | component::packed_floats, 1, 4,
    true};
constexpr ArrayRules integer_rules{component::integers};

/// For the calls of ARB_vertex_attrib_binding, which OpenGL ES refuses on the unnamed object too.
VertexArrayObject& bound_named_array(Context& gl) {
    VertexArrayObject& arrays = vertex_array_to_edit(gl);
    require(arrays.name != 0 || !gl.is(Api::es), GL_INVALID_OPERATION, "no vertex array object is bound");
    return arrays;
}

/// OpenGL 3.3's core profile refuses only pointers and draws without an object, and programs disable their arrays after
/// they have unbound it.
VertexArrayObject& any_bound_array(Context& gl) {
    return *gl.vertex_arrays.bound;
}

Names<VertexArrayObject>& vertex_array_names(Context& gl) {
    return gl.vertex_arrays.names;
}

void bind_vertex_array(Context& gl, GLuint name) {
    VertexArrays& all = gl.vertex_arrays;
    VertexArrayObject* arrays = name == 0 ? all.unnamed.get() : all.names.find(name);
    if (!arrays) {
        require(all.names.in_use(name), GL_INVALID_OPERATION, "the name {} did not come from glGenVertexArrays", name);
        arrays = &all.names.create(name);
    }
    if (all.bound.get() == arrays) return;
    all.bound = arrays;
    gl.dirty |= dirty::vertex_format | dirty::index_buffer;
}

void delete_vertex_arrays(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        if (gl.vertex_arrays.bound.name() == name) bind_vertex_array(gl, 0);
        gl.vertex_arrays.names.erase(name);
    }
}

template <bool enabled>
void enable_generic(Context& gl, VertexArrayObject& arrays, GLuint index) {
    enable_array(gl, arrays, checked_generic(index), enabled);
}

VertexFormat float_format(const Context& gl, GLint size, GLenum type, GLboolean normalized) {
    return checked_vertex_format(gl, float_rules, size, type,
                                 normalized ? Conversion::normalized : Conversion::to_float);
}

[[gnu::flatten]] void attribute_pointer(Context& gl, GLuint index, GLint size, GLenum type, GLboolean normalized,
                                        GLsizei stride, const void* pointer) {
    const Attribute attribute = checked_generic(index);
    point_array(gl, attribute, float_format(gl, size, type, normalized), stride, pointer);
}

void attribute_integer_pointer(Context& gl, GLuint index, GLint size, GLenum type, GLsizei stride,
                               const void* pointer) {
    const Attribute attribute = checked_generic(index);
    point_array(gl, attribute, checked_vertex_format(gl, integer_rules, size, type, Conversion::none), stride, pointer);
}

void set_attribute_format(Context& gl, VertexArray::Array& array, VertexFormat format, GLuint offset) {
    require(offset <= max_relative_offset, GL_INVALID_VALUE, "the relative offset {} is over {}", offset,
            max_relative_offset);
    array.format = format;
    array.relative_offset = offset;
    gl.dirty |= dirty::vertex_format;
}

void attribute_format(Context& gl, VertexArrayObject& arrays, GLuint index, GLint size, GLenum type,
                      GLboolean normalized, GLuint offset) {
    VertexArray::Array& array = arrays.arrays[checked_generic(index)];
    set_attribute_format(gl, array, float_format(gl, size, type, normalized), offset);
}

void attribute_integer_format(Context& gl, VertexArrayObject& arrays, GLuint index, GLint size, GLenum type,
                              GLuint offset) {
    VertexArray::Array& array = arrays.arrays[checked_generic(index)];
    set_attribute_format(gl, array, checked_vertex_format(gl, integer_rules, size, type, Conversion::none), offset);
}

/// Shaders have no doubles, so they get these as floats.
void attribute_long_format(Context& gl, VertexArrayObject& arrays, GLuint index, GLint size, GLenum type,
                           GLuint offset) {
    VertexArray::Array& array = arrays.arrays[checked_generic(index)];
    if (type != GL_DOUBLE) fail_enum(type, "type of 64-bit attributes");
    set_attribute_format(gl, array, checked_vertex_format(gl, {component::real}, size, type, Conversion::none), offset);
}

void attribute_binding(Context& gl, VertexArrayObject& arrays, GLuint index, GLuint binding) {
    const Attribute attribute = checked_generic(index);
    arrays.arrays[attribute].binding = checked_generic(binding);
    gl.dirty |= dirty::vertex_format;
}

void binding_divisor(Context& gl, VertexArrayObject& arrays, GLuint binding, GLuint divisor) {
    arrays.bindings[checked_generic(binding)].divisor = divisor;
    gl.dirty |= dirty::vertex_format;
}

void attribute_divisor(Context& gl, GLuint index, GLuint divisor) {
    VertexArrayObject& arrays = any_bound_array(gl);
    attribute_binding(gl, arrays, index, index);
    binding_divisor(gl, arrays, index, divisor);
}

void require_vertex_range(GLintptr offset, GLsizei stride) {
    require(offset >= 0, GL_INVALID_VALUE, "the offset {} is negative", offset);
    require(stride >= 0 && stride <= GLsizei{max_vertex_stride}, GL_INVALID_VALUE, "the stride {} is not from 0 to {}",
            stride, max_vertex_stride);
}

void set_binding(Context& gl, VertexArray::Binding& binding, BufferObject* buffer, GLintptr offset, GLsizei stride) {
    binding = {buffer, static_cast<uintptr_t>(offset), static_cast<uint32_t>(stride), binding.divisor};
    gl.dirty |= dirty::vertex_buffers;
}

void bind_vertex_buffer(Context& gl, VertexArrayObject& arrays, GLuint index, GLuint name, GLintptr offset,
                        GLsizei stride) {
    VertexArray::Binding& binding = arrays.bindings[checked_generic(index)];
    require_vertex_range(offset, stride);
    require(name == 0 || gl.shared.buffers.in_use(name) || gl.is(Api::compatibility), GL_INVALID_OPERATION,
            "the name {} did not come from glGenBuffers", name);
    set_binding(gl, binding, buffer_to_bind(gl, name), offset, stride);
}

void bind_vertex_buffers(Context& gl, VertexArrayObject& arrays, GLuint first, GLsizei count, const GLuint* names,
                         const GLintptr* offsets, const GLsizei* strides) {
    bind_each(gl, first, count, max_generic_attributes, [&](GLuint index, GLsizei i) {
        VertexArray::Binding& binding = arrays.bindings[index];
        if (!names || !offsets || !strides) return set_binding(gl, binding, nullptr, 0, VertexArray::Binding().stride);
        require_vertex_range(offsets[i], strides[i]);
        set_binding(gl, binding, names[i] ? &named_buffer(gl, names[i]) : nullptr, offsets[i], strides[i]);
    });
}

void set_element_buffer(Context& gl, VertexArrayObject& arrays, GLuint name) {
    arrays.index_buffer = name ? &named_buffer(gl, name) : nullptr;
    gl.dirty |= dirty::index_buffer;
}

StateValue array_parameter(const VertexArray& arrays, Attribute attribute, GLenum name) {
    const VertexArray::Array& array = arrays.arrays[attribute];
    const bool unconverted = array.format.conversion == Conversion::none;
    switch (name) {
    case GL_VERTEX_ATTRIB_ARRAY_ENABLED: return arrays.has(attribute);
    case GL_VERTEX_ATTRIB_ARRAY_SIZE: return array.format.size();
    case GL_VERTEX_ATTRIB_ARRAY_STRIDE: return array.given_stride;
    case GL_VERTEX_ATTRIB_ARRAY_TYPE: return array.format.type;
    case GL_VERTEX_ATTRIB_ARRAY_NORMALIZED: return array.format.conversion == Conversion::normalized;
    case GL_VERTEX_ATTRIB_ARRAY_INTEGER: return unconverted && array.format.type != GL_DOUBLE;
    case GL_VERTEX_ATTRIB_ARRAY_LONG: return unconverted && array.format.type == GL_DOUBLE;
    case GL_VERTEX_ATTRIB_ARRAY_DIVISOR: return arrays.binding_of(attribute).divisor;
    case GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING: return arrays.binding_of(attribute).buffer.name();
    case GL_VERTEX_ATTRIB_BINDING: return array.binding;
    case GL_VERTEX_ATTRIB_RELATIVE_OFFSET: return array.relative_offset;
    default: fail_enum(name, "parameter of a vertex attribute");
    }
}

template <typename T>
void get_attribute(Context& gl, GLuint index, GLenum name, T* value) {
    const Attribute attribute = checked_generic(index);
    if (name != GL_CURRENT_VERTEX_ATTRIB) return array_parameter(*gl.vertex_arrays.bound, attribute, name).store(value);
    require(index != 0 || !gl.is(Api::compatibility), GL_INVALID_OPERATION,
            "attribute 0 is the position, which has no current value");
    StateValue(gl.current.values[attribute].numbers()).store(value);
}

void get_attribute_pointer(Context& gl, GLuint index, GLenum name, void** pointer) {
    const Attribute attribute = checked_generic(index);
    if (name != GL_VERTEX_ATTRIB_ARRAY_POINTER) fail_enum(name, "pointer of a vertex attribute");
    if (pointer) *pointer = const_cast<void*>(gl.vertex_arrays.bound->arrays[attribute].given_pointer);
}

void get_vertex_array(Context&, VertexArrayObject& arrays, GLenum name, GLint* value) {
    if (name != GL_ELEMENT_ARRAY_BUFFER_BINDING) fail_enum(name, "parameter of a vertex array object");
    StateValue(arrays.index_buffer.name()).store(value);
}

void get_vertex_array_indexed(Context&, VertexArrayObject& arrays, GLuint index, GLenum name, GLint* value) {
    const Attribute attribute = checked_generic(index);
    const VertexArray::Binding& binding = arrays.bindings[index];
    switch (name) {
    case GL_VERTEX_BINDING_BUFFER: return StateValue(binding.buffer.name()).store(value);
    case GL_VERTEX_BINDING_OFFSET: return StateValue(binding.offset).store(value);
    case GL_VERTEX_BINDING_STRIDE: return StateValue(binding.stride).store(value);
    case GL_VERTEX_BINDING_DIVISOR: return StateValue(binding.divisor).store(value);
    default: return array_parameter(arrays, attribute, name).store(value);
    }
}

void get_binding_offset(Context&, VertexArrayObject& arrays, GLuint index, GLenum name, GLint64* value) {
    if (name != GL_VERTEX_BINDING_OFFSET) fail_enum(name, "64-bit parameter of a vertex array object");
    StateValue(arrays.bindings[checked_generic(index)].offset).store(value);
}

template <auto function>
constexpr auto on_any_array = on_bound<any_bound_array, function>;
template <auto function>
constexpr auto on_bound_array = on_bound<bound_named_array, function>;
template <auto function>
constexpr auto on_named_array = on_object<named_vertex_array, function>;

const Table<EntryPoint> vertex_array_calls = {
    GL_ENTRY(glGenVertexArrays, generate_names<vertex_array_names>),
    GL_ENTRY(glCreateVertexArrays, create_objects<vertex_array_names>),
    GL_ENTRY(glBindVertexArray, bind_vertex_array),
    GL_ENTRY(glDeleteVertexArrays, delete_vertex_arrays),
    GL_ENTRY(glIsVertexArray, is_object<vertex_array_names>),
    GL_ENTRY(glEnableVertexAttribArray, on_any_array<enable_generic<true>>),
    GL_ENTRY(glDisableVertexAttribArray, on_any_array<enable_generic<false>>),
    GL_ENTRY(glEnableVertexArrayAttrib, on_named_array<enable_generic<true>>),
    GL_ENTRY(glDisableVertexArrayAttrib, on_named_array<enable_generic<false>>),
    GL_ENTRY(glVertexAttribPointer, attribute_pointer),
    GL_ENTRY(glVertexAttribIPointer, attribute_integer_pointer),
    GL_ENTRY(glVertexAttribDivisor, attribute_divisor),
    GL_ENTRY(glVertexAttribFormat, on_bound_array<attribute_format>),
    GL_ENTRY(glVertexArrayAttribFormat, on_named_array<attribute_format>),
    GL_ENTRY(glVertexAttribIFormat, on_bound_array<attribute_integer_format>),
    GL_ENTRY(glVertexArrayAttribIFormat, on_named_array<attribute_integer_format>),
    GL_ENTRY(glVertexAttribLFormat, on_bound_array<attribute_long_format>),
    GL_ENTRY(glVertexArrayAttribLFormat, on_named_array<attribute_long_format>),
    GL_ENTRY(glVertexAttribBinding, on_bound_array<attribute_binding>),
    GL_ENTRY(glVertexArrayAttribBinding, on_named_array<attribute_binding>),
    GL_ENTRY(glVertexBindingDivisor, on_bound_array<binding_divisor>),
    GL_ENTRY(glVertexArrayBindingDivisor, on_named_array<binding_divisor>),
    GL_ENTRY(glBindVertexBuffer, on_bound_array<bind_vertex_buffer>),
    GL_ENTRY(glVertexArrayVertexBuffer, on_named_array<bind_vertex_buffer>),
    GL_ENTRY(glBindVertexBuffers, on_bound_array<bind_vertex_buffers>),
    GL_ENTRY(glVertexArrayVertexBuffers, on_named_array<bind_vertex_buffers>),
    GL_ENTRY(glVertexArrayElementBuffer, on_named_array<set_element_buffer>),
    GL_ENTRY(glGetVertexAttribiv, get_attribute<GLint>),
    GL_ENTRY(glGetVertexAttribfv, get_attribute<GLfloat>),
    GL_ENTRY(glGetVertexAttribdv, get_attribute<GLdouble>),
    GL_ENTRY(glGetVertexAttribIiv, get_attribute<GLint>),
    GL_ENTRY(glGetVertexAttribIuiv, get_attribute<GLuint>),
    GL_ENTRY(glGetVertexAttribPointerv, get_attribute_pointer),
    GL_ENTRY(glGetVertexArrayiv, on_named_array<get_vertex_array>),
    GL_ENTRY(glGetVertexArrayIndexediv, on_named_array<get_vertex_array_indexed>),
    GL_ENTRY(glGetVertexArrayIndexed64iv, on_named_array<get_binding_offset>),
};

const Table<StateQuery> vertex_array_queries = {
    GL_STATE(GL_VERTEX_ARRAY_BINDING, any, gl.vertex_arrays.bound.name()),
    GL_STATE(GL_MAX_VERTEX_ATTRIBS, any, max_generic_attributes),
    GL_STATE(GL_MAX_VERTEX_ATTRIB_BINDINGS, any, max_generic_attributes),
    GL_STATE(GL_MAX_VERTEX_ATTRIB_RELATIVE_OFFSET, any, max_relative_offset),
    GL_STATE(GL_MAX_VERTEX_ATTRIB_STRIDE, any, max_vertex_stride),
};

#define GL_BINDING_QUERY(name, member) \
    GL_INDEXED_STATE(name, any, max_generic_attributes, gl.vertex_arrays.bound->bindings[index].member)

const Table<IndexedQuery> vertex_binding_queries = {
    GL_BINDING_QUERY(GL_VERTEX_BINDING_BUFFER, buffer.name()),
    GL_BINDING_QUERY(GL_VERTEX_BINDING_OFFSET, offset),
    GL_BINDING_QUERY(GL_VERTEX_BINDING_STRIDE, stride),
    GL_BINDING_QUERY(GL_VERTEX_BINDING_DIVISOR, divisor),
};

const Table<LabelledKind> vertex_array_labels = {{GL_VERTEX_ARRAY, find_object<vertex_array_names>}};

const Table<Extension> vertex_array_extensions = {
    {"GL_ARB_half_float_vertex", Api::desktop},
    {"GL_ARB_instanced_arrays", Api::desktop},
    {"GL_ARB_vertex_array_bgra", Api::desktop},
    {"GL_ARB_vertex_array_object", Api::desktop},
    {"GL_ARB_vertex_attrib_binding", Api::desktop},
    {"GL_ARB_vertex_type_10f_11f_11f_rev", Api::desktop},
    {"GL_ARB_vertex_type_2_10_10_10_rev", Api::desktop},
    {"GL_EXT_instanced_arrays", Api::es},
    {"GL_EXT_vertex_array_bgra", Api::desktop},
    {"GL_OES_vertex_array_object", Api::es},
    {"GL_OES_vertex_half_float", Api::es},
};

}  // namespace
}  // namespace planish::gl
