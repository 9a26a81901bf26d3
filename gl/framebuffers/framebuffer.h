#pragma once

#include "context.h"

namespace planish::gl {

struct Framebuffers {};

}  // namespace planish::gl
