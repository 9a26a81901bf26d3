#pragma once

#include "context.h"

namespace planish::gl {

struct Immediate {};
inline void draw_waiting_vertices(Context&) {}
inline void finish_waiting_vertices(Context&) {}

}  // namespace planish::gl
