/// Reads an entry point's attributes: what they declare, whether Metal allows it, and the code that calls it.
#pragma once

#include "metal_simulator/msl/outline.h"

namespace planish::air {

struct EntryPoint {
    Function function;  ///< Without the sizes, which only the compiled code knows.
    /// Its threads must take turns: it has a barrier, or takes derivatives.
    bool in_lockstep = false;
    /// Defines `air_run_NAME(frame)`, where the frame is a Vertex, a Fragment or a KernelThread, or takes the
    /// address of a visible function; and
    /// `air_layout_NAME(words)`, which tells whether its constants leave it a point size, then gives the bounds of its
    /// threadgroup memory, then each buffer's size and alignment.
    std::string caller;
};

/// These throw Fault.
EntryPoint read_entry_point(const Outline& outline, const Definition& definition);
std::vector<FunctionConstant> read_function_constants(const Outline& outline, Tokens tokens);

}  // namespace planish::air
