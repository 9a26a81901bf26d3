#pragma once

#include "context.h"

namespace planish::gl {

struct TextureUnits {};

}  // namespace planish::gl
