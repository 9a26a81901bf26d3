/// What the calls that set render state share.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "api/errors.h"
#include "context.h"
#include "planish/resources.h"

namespace planish::gl {

/// OpenGL's names for the values of one of Planish's enums, in their order. GL_INVALID_ENUM marks one that it lacks.
template <typename Enum, size_t count>
struct Enumerants {
    const char* what;
    std::array<GLenum, count> names;

    GLenum name_of(Enum value) const { return names[static_cast<size_t>(value)]; }
    /// Throws GL_INVALID_ENUM.
    Enum parse(GLenum name) const {
        const auto found = std::find(names.begin(), names.end(), name);
        if (found == names.end() || name == GL_INVALID_ENUM) fail_enum(name, what);
        return static_cast<Enum>(found - names.begin());
    }
};

template <typename Enum, typename... Names>
constexpr Enumerants<Enum, sizeof...(Names)> enumerants(const char* what, Names... names) {
    return {what, {static_cast<GLenum>(names)...}};
}

inline constexpr auto comparisons =
    enumerants<Compare>("comparison function", GL_INVALID_ENUM, GL_NEVER, GL_LESS, GL_EQUAL, GL_LEQUAL, GL_GREATER,
                        GL_NOTEQUAL, GL_GEQUAL, GL_ALWAYS);

template <typename T>
void assign(Context& gl, T& state, const T& value, DirtyBits dirty) {
    if (state == value) return;
    state = value;
    gl.dirty |= dirty;
}

/// NaN becomes zero.
inline float clamp_to_unit(double value) {
    return value > 0 ? static_cast<float>(std::min(value, 1.0)) : 0;
}

}  // namespace planish::gl
