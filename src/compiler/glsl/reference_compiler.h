/// The one place that calls glslang.
#pragma once

#include "compiler/glsl/unit.h"

namespace planish::glsl {

/// The block that gathers a stage's loose uniforms.
inline constexpr const char* loose_block = "planish_Globals";

/// The block that gathers the atomic counters of a binding has this name, an underscore and that number.
inline constexpr const char* counter_block = "planish_gl_AtomicCounters";

/// Compiles and links the upgraded units of one stage. Inputs and outputs have a location only if their author gave
/// one. Throws compiler::Failures.
std::vector<uint32_t> compile_stage(std::span<const Unit> units, Stage stage, std::vector<compiler::Failure>& warnings);

}  // namespace planish::glsl
