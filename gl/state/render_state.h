#pragma once

#include "context.h"

namespace planish::gl {

struct RenderState {};

}  // namespace planish::gl
