/// A wrong call is abandoned by throwing. The dispatch layer sets OpenGL's error flag and tells debug output.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "api/khronos.h"
#include "planish/result.h"

namespace planish::gl {

struct CallError {
    GLenum code = GL_NO_ERROR;
    std::string message;  ///< What is wrong and how to mend it. The call's name is put in front.
};

[[noreturn]] void throw_call_error(GLenum code, fmt::string_view format, fmt::format_args arguments);

/// The format is fmt's. Write an enumerant as `{:#06x}`.
template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(GLenum code, const char* format, const Arguments&... arguments) {
    throw_call_error(code, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
void require(bool condition, GLenum code, const char* format, const Arguments&... arguments) {
    if (!condition) [[unlikely]] {
        fail(code, format, arguments...);
    }
}

/// GL_INVALID_ENUM: "0x0de2 is not a `what`".
[[noreturn]] void fail_enum(GLenum value, const char* what);

/// What the device made. It refuses a valid call only for want of memory, so a failure is GL_OUT_OF_MEMORY.
template <typename T>
T created(Result<T> result) {
    if (!result) fail(GL_OUT_OF_MEMORY, "{}", result.error().message);
    return std::move(result).value();
}

/// Tells standard error, once, that the program uses something which Planish leaves out.
void say_left_out(const char* feature);

}  // namespace planish::gl
