#include "api/errors.h"

#include <cstdio>
#include <set>

namespace planish::gl {

void throw_call_error(GLenum code, fmt::string_view format, fmt::format_args arguments) {
    throw CallError{code, fmt::vformat(format, arguments)};
}

void fail_enum(GLenum value, const char* what) {
    fail(GL_INVALID_ENUM, "{:#06x} is not a {}", value, what);
}

void say_left_out(const char* feature) {
    static auto& said = *new std::set<std::string>;
    if (said.insert(feature).second) std::fprintf(stderr, "planish: this OpenGL leaves out %s\n", feature);
}

}  // namespace planish::gl
