/// OpenGL's coordinates on a back end that has Direct3D's.
///
/// The picture is drawn upside down, so that row 0 of every texture is its bottom, as in OpenGL. Then viewports,
/// scissors, copies, gl_FragCoord, derivatives and sampling what was drawn need nothing more.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// Makes a vertex shader negate its position's y and take z from [-w, w] to [0, w], and turns a pixel shader's point
/// coordinate over.
Module follow_opengl(const Module& module);

/// Whether an input of the user's is not interpolated. False if the module is malformed.
bool has_flat_input(const Module& module);

}  // namespace planish::spirv
