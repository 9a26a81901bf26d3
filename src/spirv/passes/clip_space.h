/// glClipControl, for a vertex shader that has been prepared.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// With `flip_y`, negates the position's y. With `restore_depth`, takes back what follow_opengl did to its z: exactly,
/// unless later passes have merged that arithmetic with the shader's own.
Module adjust_clip_space(const Module& module, bool flip_y, bool restore_depth);

}  // namespace planish::spirv
