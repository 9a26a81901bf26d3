/// How names, logs and sources pass to and from a program.
#pragma once

#include <algorithm>
#include <string_view>

#include "api/errors.h"

namespace planish::gl {

/// As glGetShaderInfoLog: what fits, with a terminator that `length` does not count.
inline void return_text(std::string_view text, GLsizei room, GLsizei* length, GLchar* to) {
    require(room >= 0, GL_INVALID_VALUE, "the buffer's size {} is negative", room);
    size_t copied = 0;
    if (room > 0 && to) {
        copied = text.copy(to, static_cast<size_t>(room) - 1);
        to[copied] = '\0';
    }
    if (length) *length = static_cast<GLsizei>(copied);
}

/// As GL_INFO_LOG_LENGTH: with the terminator, or zero for no text.
inline GLint terminated_length(std::string_view text) {
    return text.empty() ? 0 : static_cast<GLint>(text.size() + 1);
}

/// A null name is as good as an empty one.
inline std::string_view given_name(const GLchar* name) {
    return name ? name : "";
}

template <typename T>
void return_value(T* to, std::type_identity_t<T> value) {
    if (to) *to = value;
}

}  // namespace planish::gl
