/// What glBindTextures, glBindSamplers and glBindImageTextures have in common.
#pragma once

#include <cstdint>

#include "api/errors.h"
#include "context.h"

namespace planish::gl {

/// No names unbind the units. A wrong name is an error that leaves only its own unit as it was.
inline void bind_several(Context& gl, GLuint first, GLsizei count, const GLuint* names, uint32_t units,
                         void (*bind)(Context&, GLuint unit, GLuint name)) {
    require(count >= 0, GL_INVALID_VALUE, "the count {} is negative", count);
    require(uint64_t{first} + count <= units, GL_INVALID_OPERATION, "{} units from {} on are more than the {} there are",
            count, first, units);
    for (GLsizei i = 0; i < count; ++i) {
        try {
            bind(gl, first + i, names ? names[i] : 0);
        } catch (const CallError& error) {
            gl.report(error.code, error.message);
        }
    }
}

}  // namespace planish::gl
