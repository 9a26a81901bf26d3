/// Program pipeline objects, and which executable serves each stage.
#pragma once

#include <string>

#include "programs/program.h"

namespace planish::gl {

struct PipelineObject : Object {
    PerStage<InUse<ProgramObject>> programs;
    InUse<ProgramObject> active;  ///< The one that glUniform sets.
    bool validated = false;
    std::string log;
};

/// Null where a stage has none.
using StageExecutables = PerStage<Executable*>;

StageExecutables stages_of(Executable& executable);
StageExecutables stages_of(const PipelineObject& pipeline);
/// Those of the current program or, if there is none, of the bound pipeline.
StageExecutables stages_in_use(const Context& gl);

}  // namespace planish::gl
