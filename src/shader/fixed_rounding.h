#pragma once

#include "shader/prepare.h"
#include "spirv/passes/rounding.h"

namespace planish::spirv {

inline std::vector<uint32_t> fix_rounding(std::span<const uint32_t> words, Runner runner) try {
    const std::optional<Module> module = read(words);
    return module ? write(fix_rounding(*module, runner)) : throw Malformed();
} catch (const Malformed&) {
    return {words.begin(), words.end()};
}

}  // namespace planish::spirv
