/// `planish render` for GLSL: one quad, with OpenGL's conventions.
#pragma once

#include "commands.h"
#include "picture_texture.h"
#include "planish/glsl.h"

namespace planish::cli {

/// A fragment shader on its own gains a vertex shader that feeds its inputs.
Result<GlslProgram> as_glsl_filter(Result<GlslProgram> code, const std::string& path);

/// Replaces the picture's texels with the result.
Result<void> draw_glsl_filter(Canvas& canvas, const GlslProgram& code, const RenderArguments& arguments,
                              Picture& picture);

}  // namespace planish::cli
