#pragma once

#include <fmt/core.h>

#include <string>

#include "planish/pipelines.h"
#include "spirv/module.h"

namespace planish::interpreter {

/// Thrown while lowering, and caught by Bytecode, as is spirv::Malformed.
struct Refusal {
    std::string reason;
    StallCause cause = StallCause::unsupported;
};

/// The number goes where the reason has "{}".
[[noreturn]] inline void refuse(const char* reason, uint32_t number = 0, StallCause cause = StallCause::unsupported) {
    throw Refusal{fmt::format(fmt::runtime(reason), number), cause};
}

[[noreturn]] inline void refuse_heavy(const char* reason, uint32_t limit) {
    refuse(reason, limit, StallCause::too_heavy);
}

inline void require_valid(bool valid) {
    if (!valid) throw spirv::Malformed();
}

}  // namespace planish::interpreter
