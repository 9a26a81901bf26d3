/// glPushAttrib and glPushClientAttrib. Each part of the state says what they save, in rows of AttributeGroup.
#pragma once

#include <vector>

#include "context.h"

namespace planish::gl {

struct AttributeStacks {
    using Stack = std::vector<std::vector<Command>>;  ///< For each push, the commands that restore what it saved.

    Stack server, client;
};

}  // namespace planish::gl
