/// What Conventions::opengl asks of shaders. shader/opengl_conventions.h tells how it works.
#include "context/immediate_context.h"

namespace planish::context {

void ImmediateContext::tell_target_height() {
    set_uniform(bound.of(Stage::pixel).shader, target_height_uniform, static_cast<float>(pass.command.height));
    call = "draw";
}

}  // namespace planish::context
