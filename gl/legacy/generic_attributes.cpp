/// glVertexAttrib in all its forms. Every API has these; in the compatibility profile, attribute 0 can make a vertex.
#include "legacy/attribute_forms.h"
#include "objects/array_rules.h"

namespace planish::gl {
namespace {

using Floats = AttributeForms<checked_generic, Conversion::to_float, GLuint>;
using Fractions = AttributeForms<checked_generic, Conversion::normalized, GLuint>;
using Integers = AttributeForms<checked_generic, Conversion::none, GLuint>;

template <size_t count>
void set_packed_attribute(Context& gl, GLuint index, GLenum type, GLboolean normalized, GLuint word) {
    const Conversion conversion = normalized ? Conversion::normalized : Conversion::to_float;
    const AttributeValue value = packed_attribute_value(type, conversion, count, word);
    set_attribute(gl, checked_generic(index), value);
}

template <size_t count>
void set_packed_attribute_at(Context& gl, GLuint index, GLenum type, GLboolean normalized, const GLuint* word) {
    set_packed_attribute<count>(gl, index, type, normalized, *word);
}

// clang-format off
#define GL_OF_SIZE(count) \
    GL_ATTRIBUTE_SFD(glVertexAttrib##count, Floats, count, kind::vertex), \
    GL_ATTRIBUTE(glVertexAttribI##count##i, Integers, GLint, count, kind::vertex), \
    GL_ATTRIBUTE(glVertexAttribI##count##ui, Integers, GLuint, count, kind::vertex), \
    GL_ENTRY(glVertexAttribP##count##ui, set_packed_attribute<count>, kind::vertex), \
    GL_ENTRY(glVertexAttribP##count##uiv, set_packed_attribute_at<count>, kind::vertex)
#define GL_FOUR(name, Forms, T) GL_ENTRY(name, Forms::vector<T, 4>, kind::vertex)

const Table<EntryPoint> generic_attribute_calls = {
    GL_OF_SIZE(1), GL_OF_SIZE(2), GL_OF_SIZE(3), GL_OF_SIZE(4),

    GL_FOUR(glVertexAttrib4bv, Floats, GLbyte), GL_FOUR(glVertexAttrib4ubv, Floats, GLubyte),
    GL_FOUR(glVertexAttrib4usv, Floats, GLushort),
    GL_FOUR(glVertexAttrib4iv, Floats, GLint), GL_FOUR(glVertexAttrib4uiv, Floats, GLuint),

    GL_FOUR(glVertexAttrib4Nbv, Fractions, GLbyte),
    GL_ATTRIBUTE(glVertexAttrib4Nub, Fractions, GLubyte, 4, kind::vertex),
    GL_FOUR(glVertexAttrib4Nsv, Fractions, GLshort), GL_FOUR(glVertexAttrib4Nusv, Fractions, GLushort),
    GL_FOUR(glVertexAttrib4Niv, Fractions, GLint), GL_FOUR(glVertexAttrib4Nuiv, Fractions, GLuint),

    GL_FOUR(glVertexAttribI4bv, Integers, GLbyte), GL_FOUR(glVertexAttribI4ubv, Integers, GLubyte),
    GL_FOUR(glVertexAttribI4sv, Integers, GLshort), GL_FOUR(glVertexAttribI4usv, Integers, GLushort),
};
// clang-format on

}  // namespace

AttributeValue packed_attribute_value(GLenum type, Conversion conversion, size_t count, GLuint packed) {
    if (type != GL_INT_2_10_10_10_REV && type != GL_UNSIGNED_INT_2_10_10_10_REV) fail_enum(type, "packed type");
    const AttributeValue all = VertexFormat(4, type, conversion).decode(reinterpret_cast<const std::byte*>(&packed));
    return attribute_value<Conversion::to_float>(all.words.data(), count);
}

}  // namespace planish::gl
