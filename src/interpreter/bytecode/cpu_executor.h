/// Runs bytecode on the CPU as far as the CPU can, to tell where a vertex lands before it is drawn.
#pragma once

#include <optional>

#include "interpreter/bytecode/bytecode.h"

namespace planish::interpreter {

/// Empty where the value is not known.
using KnownRegisters = std::array<std::optional<uint32_t>, limits::registers>;

/// `block` is what Program::write filled. Whatever depends on an unknown register, a texture, a buffer or a derivative
/// is unknown. Rounding may differ from the GPU's.
void execute_on_cpu(std::span<const uint32_t> block, KnownRegisters& registers);

}  // namespace planish::interpreter
