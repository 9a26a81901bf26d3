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

/// What an entry point does when `gather` cannot.
[[gnu::noinline]] void submit_floats(const char* name, Attribute attribute, float x, float y, float z,
                                     float w) noexcept {
    Context* const gl = current_context;
    if (!gl) return;
    const Call call(*gl, name);
    try {
        if (!gl->is(Api::compatibility)) detail::fail_legacy_call();
        submit(*gl, VertexCall::setting(attribute, {{x, y, z, w}}));
    } catch (...) {
        report_exception(*gl);
    }
}

/// A program makes these calls for every vertex, so their entry points pass no gate and need no stack frame.
template <Attribute attribute, Conversion conversion = Conversion::to_float>
struct FormsOf : AttributeForms<always<attribute>, conversion> {
    template <detail::CallName name, size_t count, typename T>
    [[gnu::always_inline]] static void enter_vector(const T* numbers) noexcept {
        const auto [x, y, z, w] = attribute_value<conversion>(numbers, count).words;
        Context* const gl = current_context;
        if (gl && gather(*gl, attribute, FourFloats{x, y, z, w})) [[likely]]
            return;
        submit_floats(name.text, attribute, x, y, z, w);
    }

    template <detail::CallName name, typename T, typename... Rest>
    static void enter_scalars(T first, Rest... rest) noexcept {
        const T numbers[] = {first, rest...};
        enter_vector<name, 1 + sizeof...(Rest)>(numbers);
    }

    /// The prototypes' pointers serve only to give their types.
    template <detail::CallName name, typename... T>
    static EntryPoint scalar_row(void (*)(T...)) {
        return {name.text, reinterpret_cast<Procedure>(&enter_scalars<name, T...>)};
    }

    template <detail::CallName name, size_t count, typename T>
    static EntryPoint vector_row(void (*)(const T*)) {
        return {name.text, reinterpret_cast<Procedure>(&enter_vector<name, count, T>)};
    }
};

Attribute coords_of_unit(GLenum unit) {
    if (unit - GL_TEXTURE0 >= max_texture_coords) fail_enum(unit, "texture unit that has coordinates");
    return texture_coord_attribute(unit - GL_TEXTURE0);
}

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
#define GL_FORMS(name, Forms, count) \
    Forms::scalar_row<#name>(static_cast<decltype(&::name)>(nullptr)), \
    Forms::vector_row<#name "v", count>(static_cast<decltype(&::name##v)>(nullptr))
#define GL_SIFD(name, Forms, count) \
    GL_FORMS(name##s, Forms, count), GL_FORMS(name##i, Forms, count), \
    GL_FORMS(name##f, Forms, count), GL_FORMS(name##d, Forms, count)
#define GL_EVERY_TYPE(name, Forms, count) \
    GL_SIFD(name, Forms, count), GL_FORMS(name##b, Forms, count), \
    GL_FORMS(name##ub, Forms, count), GL_FORMS(name##us, Forms, count), GL_FORMS(name##ui, Forms, count)
#define GL_OF_UNIT(count) \
    GL_ATTRIBUTE_SFD(glMultiTexCoord##count, UnitCoords, count, conventional), \
    GL_ATTRIBUTE(glMultiTexCoord##count##i, UnitCoords, GLint, count, conventional)
#define GL_PACKED(name, Forms, count) \
    GL_ENTRY(name##P##count##ui, Forms::packed<count>, conventional), \
    GL_ENTRY(name##P##count##uiv, Forms::packed_vector<count>, conventional)

const Table<EntryPoint> conventional_attribute_calls = {
    GL_SIFD(glVertex2, Positions, 2), GL_SIFD(glVertex3, Positions, 3), GL_SIFD(glVertex4, Positions, 4),
    GL_SIFD(glNormal3, Normals, 3), GL_FORMS(glNormal3b, Normals, 3),
    GL_EVERY_TYPE(glColor3, Colors, 3), GL_EVERY_TYPE(glColor4, Colors, 4),
    GL_EVERY_TYPE(glSecondaryColor3, SecondaryColors, 3),
    GL_FORMS(glFogCoordf, FogCoords, 1),
    GL_FORMS(glFogCoordd, FogCoords, 1),
    GL_SIFD(glIndex, ColorIndices, 1), GL_FORMS(glIndexub, ColorIndices, 1),
    GL_FORMS(glEdgeFlag, EdgeFlags, 1),
    GL_SIFD(glTexCoord1, Coords, 1), GL_SIFD(glTexCoord2, Coords, 2),
    GL_SIFD(glTexCoord3, Coords, 3), GL_SIFD(glTexCoord4, Coords, 4),
    GL_OF_UNIT(1), GL_OF_UNIT(2), GL_OF_UNIT(3), GL_OF_UNIT(4),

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
