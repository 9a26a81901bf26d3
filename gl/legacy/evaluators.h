#pragma once

#include "context.h"

namespace planish::gl {

struct Evaluators {};

}  // namespace planish::gl
