/// Whether the interpreter can draw with a shader while that compiles. Needs no device.
#pragma once

#include <cstdint>
#include <string>

#include "planish/shader.h"

namespace planish {

struct InterpreterCoverage {
    /// Why a first draw would wait, as a clause: "it writes to a buffer or a texture". Empty if it is covered. It names
    /// nothing from the shader, so equal reasons have equal text.
    std::string refusal;
    /// The work for each vertex or pixel, in multiply-adds of four components, with both sides of every branch.
    uint32_t cost = 0;
    /// False if uniforms set how often it loops, or whether it fits. Then `cost` is only that of a short case, and each
    /// draw is judged by its own values.
    bool bounded = true;

    explicit operator bool() const { return refusal.empty(); }
};

/// Options have their defaults. Any thread may call it.
InterpreterCoverage interpreter_coverage(const ShaderCode& code);

}  // namespace planish
