/// A vertex or geometry shader as a function, which another shader calls as often as it likes.
#pragma once

#include "spirv/ports.h"

namespace planish::spirv {

struct Subroutine {
    Module module;  ///< A guest for link().
    std::vector<Port> inputs, outputs;
};

/// The entry point takes the name. It reads its inputs from the words of `NAME_inputs`, and leaves its outputs in
/// `NAME_outputs`. A geometry shader leaves them there for each vertex, sets the word `vertex_stream[0]` and calls
/// `emit_vertex`; likewise, it calls `end_primitive`.
///
/// Each call starts with the globals as they were declared. An output that is not written is zero, and a point size
/// one.
Subroutine make_subroutine(const Module& module, const std::string& name);

}  // namespace planish::spirv
