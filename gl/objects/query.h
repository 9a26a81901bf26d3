#pragma once

#include "context.h"

namespace planish::gl {

struct Queries {};

}  // namespace planish::gl
