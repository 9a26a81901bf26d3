#include "api/debug_output.h"

#include <cstdio>
#include <cstdlib>

namespace planish::gl {

void Context::report(GLenum code, std::string_view message) noexcept {
    if (error == GL_NO_ERROR) error = code;
    if (std::getenv("PLANISH_GL_DEBUG"))
        std::fprintf(stderr, "planish: %s: %.*s\n", gate.call.load(), static_cast<int>(message.size()), message.data());
}

}  // namespace planish::gl
