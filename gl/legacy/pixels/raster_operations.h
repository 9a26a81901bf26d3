#pragma once

#include "context.h"

namespace planish::gl {

struct RasterOperations {};

}  // namespace planish::gl
