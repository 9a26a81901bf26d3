#pragma once

#include "context.h"

namespace planish::gl {

struct AttributeStacks {};

}  // namespace planish::gl
