/// `planish render` for GLSL: one quad, with OpenGL's conventions.
#pragma once

#include "commands.h"
#include "planish/glsl.h"
#include "png_file.h"

namespace planish::cli {

/// A fragment shader on its own gains a vertex shader that feeds its inputs.
Result<GlslProgram> load_glsl_filter(const std::string& path, const SourceDesc& desc);

/// Replaces the picture's texels with the result.
Result<void> draw_glsl_filter(const Device& device, const GlslProgram& code, const RenderArguments& arguments,
                              Picture& picture);

}  // namespace planish::cli
