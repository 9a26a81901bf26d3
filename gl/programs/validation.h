/// Why programs cannot run together as they are: section 11.1.3.11 of OpenGL 4.6 and of OpenGL ES 3.1.
#pragma once

#include <string>

#include "programs/pipeline.h"

namespace planish::gl {

// Each gives a sentence, or nothing if all is well.

std::string find_sampler_fault(const StageExecutables& stages);
std::string find_pipeline_fault(const Context& gl, const StageExecutables& stages);

}  // namespace planish::gl
