/// `planish render` for an effect file.
#pragma once

#include "commands.h"
#include "picture_texture.h"
#include "planish/effect.h"

namespace planish::cli {

/// Replaces the picture's texels with the result.
Result<void> draw_effect_filter(Canvas& canvas, Result<Effect> effect, const RenderArguments& arguments,
                                Picture& picture);

}  // namespace planish::cli
