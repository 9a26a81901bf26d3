/// What the calls that set and query fixed-function state have in common.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <tuple>
#include <type_traits>

#include "api/entry_point.h"
#include "api/rows.h"
#include "legacy/fixed_function.h"

namespace planish::gl {

struct DrawTarget;

inline constexpr unsigned fixed_call = kind::legacy | kind::listed;

/// How many numbers the vector form of a call takes for that `pname`.
size_t count_of_parameter(GLenum name);

/// The last argument of glLight, glFog and their kin, whichever form was called.
struct FixedArgument {
    float number() const { return static_cast<float>(values[0]); }
    /// Zero for a number that could be no enumerant.
    GLenum enumerant() const { return values[0] > 0 && values[0] < 0x10000 ? static_cast<GLenum>(values[0]) : 0; }
    GLenum one_of(std::initializer_list<GLenum> allowed, const char* what) const;
    /// A number that must lie in a range.
    float within(float least, float most, const char* what) const;
    Vec4 vector() const;
    /// From integers, their whole range is -1 to 1.
    Vec4 color() const;

    std::array<double, 4> values{};
    bool integers = false;
};

/// The forms of a call `set(gl, keys..., argument)`, whose last key is the `pname`.
template <auto set, typename... Keys>
struct Setter {
    static size_t count(Keys... keys) { return count_of_parameter(std::get<sizeof...(Keys) - 1>(std::tie(keys...))); }

    /// For a parameter of several values, drivers take the rest as zero.
    template <typename T>
    static void scalar(Context& gl, Keys... keys, T value) {
        set(gl, keys..., FixedArgument{{static_cast<double>(value)}, std::is_integral_v<T>});
    }

    template <typename T>
    static void vector(Context& gl, Keys... keys, const T* values) {
        require(values != nullptr, GL_INVALID_VALUE, "the pointer to the values is null");
        FixedArgument argument{.integers = std::is_integral_v<T>};
        std::copy_n(values, count(keys...), argument.values.begin());
        set(gl, keys..., argument);
    }

    template <typename T>
    static size_t bytes(Context&, Keys... keys, const T*) {
        return sizeof(T) * count(keys...);
    }
};

/// The forms of a query `get(gl, keys...)`.
template <auto get, typename... Keys>
struct Getter {
    template <typename T>
    static void into(Context& gl, Keys... keys, T* values) {
        get(gl, keys...).store(values);
    }
};

/// Stores a value, and notes the change if it is one.
template <typename T>
void change(Context& gl, T& field, const std::type_identity_t<T>& value, FixedParts parts) {
    if (field == value) return;
    field = value;
    touch(gl, parts);
}

inline void change_bit(Context& gl, uint32_t& bits, uint32_t index, bool on, FixedParts parts) {
    change(gl, bits, (bits & ~(1U << index)) | uint32_t{on} << index, parts);
}

/// The active texture unit, which must be one that has fixed-function state.
uint32_t active_fixed_unit(const Context& gl);

/// The parts whose values depend on whether colours are clamped.
inline constexpr FixedParts clamped_parts = fixed_part::steps | fixed_part::fog | fixed_part::texture_colors;

/// Which colours there are decides the colour sum and the choice of side.
inline constexpr FixedParts lighting_parts =
    fixed_part::vertex_options | fixed_part::fragment_options | fixed_part::steps;

/// GL_FIXED_ONLY depends on them.
void note_targets(Context& gl, const DrawTarget& target);

Vec4 saturated_color(Vec4 color);

/// A colour that fragments are given: clamped if GL_CLAMP_FRAGMENT_COLOR says so.
inline Vec4 fragment_color(const FixedFunction& fixed, const Vec4& color) {
    return clamps(fixed, fixed.output.clamp_fragment_color) ? saturated_color(color) : color;
}

/// The same for a query, which may come before a draw has seen the framebuffer.
Vec4 queried_fragment_color(Context& gl, const Vec4& color);

/// The call is one that programs make only to draw with fixed function, so its shaders can start to compile.
void expect_fixed_draws(Context& gl);

}  // namespace planish::gl

// clang-format off
/// The rows of glFogf, glFogi, glFogfv and glFogiv, or the like.
#define GL_SETTER(name, Forms, kinds) \
    GL_ENTRY(name##f, Forms::scalar<GLfloat>, kinds), GL_ENTRY(name##i, Forms::scalar<GLint>, kinds), \
    GL_ENTRY(name##fv, Forms::vector<GLfloat>, kinds, Forms::bytes<GLfloat>), \
    GL_ENTRY(name##iv, Forms::vector<GLint>, kinds, Forms::bytes<GLint>)
#define GL_GETTER(name, Forms) \
    GL_ENTRY(name##fv, Forms::into<GLfloat>, kind::legacy), GL_ENTRY(name##iv, Forms::into<GLint>, kind::legacy)
/// A Capability that is a member of FixedFunction, or a bit of one.
#define GL_FIXED_FLAG(name, apis, member, parts, groups) \
    Capability{name, Api::apis, [](Context& gl) { return gl.fixed.member; }, \
               [](Context& gl, bool on) { change(gl, gl.fixed.member, on, parts); }, GL_ENABLE_BIT | (groups)}
#define GL_FIXED_BIT(name, apis, member, index, parts, groups) \
    Capability{name, Api::apis, [](Context& gl) { return (gl.fixed.member >> (index) & 1) != 0; }, \
               [](Context& gl, bool on) { change_bit(gl, gl.fixed.member, index, on, parts); }, groups}
/// An AttributeGroup that copies a member of FixedFunction.
#define GL_FIXED_SAVED(groups, member, parts) \
    AttributeGroup{groups, [](Context& gl) -> Command { \
        return [saved = gl.fixed.member](Context& gl) { gl.fixed.member = saved; touch(gl, parts); }; }}
// clang-format on
