#pragma once

#include "context.h"

namespace planish::gl {

struct TransformFeedbacks {};

}  // namespace planish::gl
