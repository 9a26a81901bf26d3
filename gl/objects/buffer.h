#pragma once

#include "context.h"

namespace planish::gl {

struct BufferBindings {};

}  // namespace planish::gl
