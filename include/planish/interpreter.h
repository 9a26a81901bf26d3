/// Whether the interpreter can draw with a shader while that compiles, and whether it then gives the same bits.
#pragma once

#include <cstdint>
#include <string>

#include "planish/shader.h"

namespace planish {

class Device;

struct InterpreterCoverage {
    /// Why a first draw would wait, as a clause: "it has atomic operations". Empty if it is covered. It names
    /// nothing from the shader, so equal reasons have equal text.
    std::string refusal;
    /// The work for each vertex or pixel, in multiply-adds of four components, with both sides of every branch.
    uint32_t cost = 0;
    /// False if uniforms set how often it loops, or whether it fits. Then `cost` is only that of a short case, and each
    /// draw is judged by its own values.
    bool bounded = true;

    explicit operator bool() const { return refusal.empty(); }
};

/// Options have their defaults. It needs no device, and any thread may call it.
InterpreterCoverage interpreter_coverage(const ShaderCode& code);

/// For each stage, the first formula whose interpreted bits differ from the compiled ones, in HLSL. Empty if none does.
struct InterpreterAgreement {
    std::string vertex, pixel;

    explicit operator bool() const { return vertex.empty() && pixel.empty(); }
};

/// Draws a table of formulas both ways, and waits for the pictures. Give it a new device of its own, opened with
/// Force::interpreter. On Metal, Planish makes this check by itself, once for each GPU and system.
Result<InterpreterAgreement> check_interpreter(const Device& forced);

}  // namespace planish
