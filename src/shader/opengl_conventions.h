#pragma once

#include "spirv/passes/opengl.h"

namespace planish::spirv {

inline void follow_opengl(std::vector<uint32_t>& words) {
    if (const std::optional<Module> module = read(words)) words = write(follow_opengl(*module));
}

inline bool has_flat_input(const std::vector<uint32_t>& words) {
    const std::optional<Module> module = read(words);
    return module && has_flat_input(*module);
}

}  // namespace planish::spirv
