/// Display lists: calls that are recorded once and carried out many times.
#pragma once

#include <vector>

#include "context.h"
#include "legacy/vertex_call.h"

namespace planish::gl {

struct ListStep {
    enum class Kind : uint8_t {
        state,         ///< Waiting vertices are drawn first, and it is an error between glBegin and glEnd.
        in_primitive,  ///< Waiting vertices are drawn first.
        vertices,      ///< It sees to both itself.
    };

    Command command;
    Kind kind = Kind::state;
};

struct DisplayList : Object {
    std::vector<ListStep> steps;
};

struct ListState {
    // The list that is being compiled. Until glEndList, its name keeps what it had.
    GLuint name = 0;
    GLenum mode = 0;
    std::vector<ListStep> steps;
    std::vector<VertexCall> vertex_calls;  ///< Those since the last step.

    GLuint base = 0;
    // Of the lists that are being carried out.
    uint32_t depth = 0;
    uint32_t ignored_calls = 0;  ///< Those that would have nested too deep.
};

inline bool is_compiling(const Context& gl) {
    return (gl.gate.detours & Gate::compiling_list) != 0;
}

inline bool executes_while_compiling(const Context& gl) {
    return gl.lists.mode == GL_COMPILE_AND_EXECUTE;
}

void record_step(Context& gl, ListStep step);

/// In order. An error abandons only its own step.
void execute_steps(Context& gl, const std::vector<ListStep>& steps);

}  // namespace planish::gl
