#pragma once

#include <span>
#include <vector>

#include "backend/metal/encode/builtin_shaders.h"

namespace planish::backend::metal {

/// Has the GPU copy the arguments of the passes' indexed indirect draws, cut short at the end of their index buffers,
/// and gives the copies in the order of the draws. Call it before the passes begin.
///
/// Metal 3 promises nothing about an index past the end, and Metal 4's promise does not hold (KosmicKrisp 12 and 13).
/// The core checks the range of a direct draw.
std::vector<BufferAt> clamp_indexed_indirect_draws(Recorder& recorder, BuiltinShaders& shaders,
                                                   const CommandList& draws, std::span<const RenderPass* const> passes);

}  // namespace planish::backend::metal
