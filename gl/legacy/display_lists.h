#pragma once

#include "context.h"

namespace planish::gl {

struct ListState {};
inline bool executes_while_compiling(Context&) {
    return true;
}
inline void record_command(Context&, const Command&) {}

}  // namespace planish::gl
