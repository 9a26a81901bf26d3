/// glPushAttrib and glPushClientAttrib. Each part of the state says what they save, in rows of AttributeGroup.
#pragma once

#include <vector>

#include "context.h"

namespace planish::gl {

struct AttributeStacks {
    using Stack = std::vector<std::vector<Command>>;  ///< For each push, the commands that restore what it saved.

    Stack server, client;
};

/// What glPushAttrib saves. glXCopyContext restores it in another context.
std::vector<Command> save_attributes(Context& gl, GLbitfield groups, bool client = false);
void restore_attributes(Context& gl, const std::vector<Command>& restores);

}  // namespace planish::gl
