#pragma once

#include "context.h"

namespace planish::gl {

struct VertexArrays {};

}  // namespace planish::gl
