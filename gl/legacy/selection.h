#pragma once

#include "context.h"

namespace planish::gl {

struct Selection {};

}  // namespace planish::gl
