#pragma once

#include "context.h"

namespace planish::gl {

struct PixelStore {};

}  // namespace planish::gl
