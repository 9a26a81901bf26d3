#pragma once

#include "context.h"

namespace planish::gl {

struct ProgramBindings {};

}  // namespace planish::gl
