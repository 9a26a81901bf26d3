/// Where the attributes of vertices come from.
#pragma once

#include <array>

#include "api/attributes.h"
#include "objects/buffer.h"
#include "objects/vertex_format.h"

namespace planish::gl {

namespace dirty {
/// Only those in VertexArrays::repointed. It lies above dirty::all, which covers every array.
inline constexpr DirtyBits pointers = all + 1;
}  // namespace dirty

/// The state of a vertex array object, as a plain value.
struct VertexArray {
    struct Array {
        VertexFormat format;
        uint8_t binding = 0;
        uint16_t relative_offset = 0;
        // As glVertexAttribPointer was given them. Only queries read these.
        GLsizei given_stride = 0;
        const void* given_pointer = nullptr;
    };
    struct Binding {
        Ref<BufferObject> buffer;
        uintptr_t offset = 0;
        uint32_t stride = 16;
        uint32_t divisor = 0;
        bool in_client = false;  ///< `offset` is an address. With neither that nor a buffer, every element is zero.
    };

    VertexArray();

    /// As glVertexAttribPointer: with a buffer, `pointer` is an offset. A stride of zero packs the elements tightly.
    /// False if draws will read just what they did.
    bool point(Attribute attribute, VertexFormat format, GLsizei stride, const void* pointer,
               BufferObject* buffer = nullptr);
    /// That, and enables it.
    void set(Attribute attribute, VertexFormat format, GLsizei stride, const void* pointer,
             BufferObject* buffer = nullptr) {
        point(attribute, format, stride, pointer, buffer);
        enabled |= bit(attribute);
    }

    bool has(Attribute attribute) const { return (enabled & bit(attribute)) != 0; }
    const Binding& binding_of(Attribute attribute) const { return bindings[arrays[attribute].binding]; }
    /// The array that feeds a shader's input. Generic attribute 0 and the position stand in for each other.
    Attribute source_of(Attribute input) const {
        if (input != attribute_generic0 && input != attribute_position) return input;
        return has(attribute_generic0) ? attribute_generic0 : has(attribute_position) ? attribute_position : input;
    }
    /// One element of an array, for glArrayElement and whatever else needs vertices on the CPU.
    AttributeValue read(Context& gl, Attribute attribute, uint32_t element) const;

    AttributeMask enabled = 0;
    Ref<BufferObject> index_buffer;
    std::array<Array, attribute_count> arrays;
    std::array<Binding, attribute_count> bindings;
};

struct VertexArrayObject : Object, VertexArray {};

struct VertexArrays {
    /// The one that is named zero. The core profile cannot draw with it.
    Ref<VertexArrayObject> unnamed = make_ref<VertexArrayObject>();
    Ref<VertexArrayObject> bound = unnamed;
    Names<VertexArrayObject> names;
    AttributeMask repointed =
        0;  ///< The arrays, and their bindings, that have been given a pointer since the last draw.
    uint32_t client_texture = 0;  ///< Of glClientActiveTexture, from zero.
    GLint locked_first = 0;       ///< This and the next are those of glLockArraysEXT.
    GLsizei locked_count = 0;
};

/// The bound one, for a call that changes it, which is an error in the core profile if none is.
VertexArrayObject& vertex_array_to_edit(Context& gl);
/// GL_INVALID_OPERATION unless the name is that of a vertex array object.
VertexArrayObject& named_vertex_array(Context& gl, GLuint name);

}  // namespace planish::gl
