/// Why programs cannot run together as they are: section 11.1.3.11 of OpenGL 4.6 and of OpenGL ES 3.1.
#pragma once

#include <string>

#include "programs/pipeline.h"

namespace planish::gl {

/// What to make of a sampler that has been left at unit 0. A program never sets one that its usual driver optimises
/// away, and we may still count that one as active, so it must not cost the program a draw.
enum class UnsetSamplers : bool { ignored, counted };

// Each gives a sentence, or nothing if all is well.

std::string find_sampler_fault(const StageExecutables& stages, UnsetSamplers unset = UnsetSamplers::counted);
std::string find_pipeline_fault(const Context& gl, const StageExecutables& stages);

}  // namespace planish::gl
