#pragma once

#include "context.h"

namespace planish::gl {

struct FixedFunction {};

}  // namespace planish::gl
