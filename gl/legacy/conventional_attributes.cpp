/// glVertex, glColor, glNormal, glTexCoord and their kin.
#include "api/rows.h"
#include "legacy/attribute_forms.h"
#include "legacy/fixed_function.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

template <Attribute attribute>
Attribute always() {
    return attribute;
}

Attribute coords_of_unit(GLenum unit) {
    if (unit - GL_TEXTURE0 >= max_texture_coords) fail_enum(unit, "texture unit that has coordinates");
    return texture_coord_attribute(unit - GL_TEXTURE0);
}

template <Attribute attribute, Conversion conversion = Conversion::to_float>
using FormsOf = AttributeForms<always<attribute>, conversion>;

using Positions = FormsOf<attribute_position>;
using Normals = FormsOf<attribute_normal, Conversion::normalized>;
using Colors = FormsOf<attribute_color, Conversion::normalized>;
using SecondaryColors = FormsOf<attribute_secondary_color, Conversion::normalized>;
using FogCoords = FormsOf<attribute_fog_coord>;
using ColorIndices = FormsOf<attribute_color_index>;
using EdgeFlags = FormsOf<attribute_edge_flag>;
using Coords = FormsOf<attribute_texture_coord0>;
using UnitCoords = AttributeForms<coords_of_unit, Conversion::to_float, GLenum>;

constexpr unsigned conventional = kind::legacy | kind::vertex;

// clang-format off
#define GL_SIFD(name, Forms, count) \
    GL_ATTRIBUTE_SFD(name, Forms, count, conventional), GL_ATTRIBUTE(name##i, Forms, GLint, count, conventional)
#define GL_EVERY_TYPE(name, Forms, count) \
    GL_SIFD(name, Forms, count), \
    GL_ATTRIBUTE(name##b, Forms, GLbyte, count, conventional), \
    GL_ATTRIBUTE(name##ub, Forms, GLubyte, count, conventional), \
    GL_ATTRIBUTE(name##us, Forms, GLushort, count, conventional), \
    GL_ATTRIBUTE(name##ui, Forms, GLuint, count, conventional)
#define GL_PACKED(name, Forms, count) \
    GL_ENTRY(name##P##count##ui, Forms::packed<count>, conventional), \
    GL_ENTRY(name##P##count##uiv, Forms::packed_vector<count>, conventional)

const Table<EntryPoint> conventional_attribute_calls = {
    GL_SIFD(glVertex2, Positions, 2), GL_SIFD(glVertex3, Positions, 3), GL_SIFD(glVertex4, Positions, 4),
    GL_SIFD(glNormal3, Normals, 3), GL_ATTRIBUTE(glNormal3b, Normals, GLbyte, 3, conventional),
    GL_EVERY_TYPE(glColor3, Colors, 3), GL_EVERY_TYPE(glColor4, Colors, 4),
    GL_EVERY_TYPE(glSecondaryColor3, SecondaryColors, 3),
    GL_ATTRIBUTE(glFogCoordf, FogCoords, GLfloat, 1, conventional),
    GL_ATTRIBUTE(glFogCoordd, FogCoords, GLdouble, 1, conventional),
    GL_SIFD(glIndex, ColorIndices, 1), GL_ATTRIBUTE(glIndexub, ColorIndices, GLubyte, 1, conventional),
    GL_ATTRIBUTE(glEdgeFlag, EdgeFlags, GLboolean, 1, conventional),
    GL_SIFD(glTexCoord1, Coords, 1), GL_SIFD(glTexCoord2, Coords, 2),
    GL_SIFD(glTexCoord3, Coords, 3), GL_SIFD(glTexCoord4, Coords, 4),
    GL_SIFD(glMultiTexCoord1, UnitCoords, 1), GL_SIFD(glMultiTexCoord2, UnitCoords, 2),
    GL_SIFD(glMultiTexCoord3, UnitCoords, 3), GL_SIFD(glMultiTexCoord4, UnitCoords, 4),

    GL_PACKED(glVertex, Positions, 2), GL_PACKED(glVertex, Positions, 3), GL_PACKED(glVertex, Positions, 4),
    GL_PACKED(glNormal, Normals, 3),
    GL_PACKED(glColor, Colors, 3), GL_PACKED(glColor, Colors, 4), GL_PACKED(glSecondaryColor, SecondaryColors, 3),
    GL_PACKED(glTexCoord, Coords, 1), GL_PACKED(glTexCoord, Coords, 2),
    GL_PACKED(glTexCoord, Coords, 3), GL_PACKED(glTexCoord, Coords, 4),
    GL_PACKED(glMultiTexCoord, UnitCoords, 1), GL_PACKED(glMultiTexCoord, UnitCoords, 2),
    GL_PACKED(glMultiTexCoord, UnitCoords, 3), GL_PACKED(glMultiTexCoord, UnitCoords, 4),
};
// clang-format on

std::span<const float> current_words(Context& gl, Attribute attribute, size_t count) {
    return std::span(gl.current.values[attribute].words).first(count);
}

StateValue current_texture_coords(Context& gl) {
    require(gl.textures.active < max_texture_coords, GL_INVALID_OPERATION, "the active unit has no coordinates");
    return current_words(gl, texture_coord_attribute(gl.textures.active), 4);
}

const Table<StateQuery> conventional_attribute_queries = {
    GL_STATE(GL_CURRENT_COLOR, compatibility, StateValue::normalized(current_words(gl, attribute_color, 4))),
    GL_STATE(GL_CURRENT_SECONDARY_COLOR, compatibility,
             StateValue::normalized(current_words(gl, attribute_secondary_color, 4))),
    GL_STATE(GL_CURRENT_NORMAL, compatibility, StateValue::normalized(current_words(gl, attribute_normal, 3))),
    GL_STATE(GL_CURRENT_FOG_COORD, compatibility, current_words(gl, attribute_fog_coord, 1)),
    GL_STATE(GL_CURRENT_INDEX, compatibility, current_words(gl, attribute_color_index, 1)),
    GL_STATE(GL_EDGE_FLAG, compatibility, current_words(gl, attribute_edge_flag, 1)[0] != 0),
    GL_STATE(GL_CURRENT_TEXTURE_COORDS, compatibility, current_texture_coords(gl)),
};

const Table<AttributeGroup> saved_current_attributes = {GL_SAVED(GL_CURRENT_BIT, gl.current)};

}  // namespace
}  // namespace planish::gl
