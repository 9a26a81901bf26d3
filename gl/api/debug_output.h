#pragma once

#include "context.h"

namespace planish::gl {

struct DebugOutput {};

}  // namespace planish::gl
