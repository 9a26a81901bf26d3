/// The rule that ARB_multi_bind's calls share.
#pragma once

#include "api/errors.h"
#include "context.h"

namespace planish::gl {

/// Calls `bind(first + i, i)` for each i below `count`. One that fails sets its error, and the rest are still bound.
template <typename Bind>
void bind_each(Context& gl, GLuint first, GLsizei count, size_t limit, const Bind& bind) {
    require(count >= 0, GL_INVALID_VALUE, "the count {} is negative", count);
    require(uint64_t{first} + count <= limit, GL_INVALID_OPERATION, "{} bindings from {} on pass the limit of {}",
            count, first, limit);
    for (GLsizei i = 0; i < count; ++i) {
        try {
            bind(first + i, i);
        } catch (const CallError& error) {
            gl.report(error.code, error.message);
        }
    }
}

/// For units that take nothing but a name. With no names, each is unbound.
inline void bind_names(Context& gl, GLuint first, GLsizei count, const GLuint* names, size_t limit,
                       void (*bind)(Context&, GLuint unit, GLuint name)) {
    bind_each(gl, first, count, limit, [&](GLuint unit, GLsizei i) { bind(gl, unit, names ? names[i] : 0); });
}

}  // namespace planish::gl
