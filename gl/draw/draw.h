#pragma once

#include "context.h"

namespace planish::gl {

struct DrawState {};

}  // namespace planish::gl
