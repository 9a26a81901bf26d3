#pragma once

#include <string>

#include "planish/pipelines.h"
#include "spirv/module.h"

namespace planish::interpreter {

/// Thrown while lowering, and caught by Bytecode, as is spirv::Malformed.
struct Refusal {
    std::string reason;
    StallCause cause = StallCause::unsupported;
};

[[noreturn]] inline void refuse(const char* reason) {
    throw Refusal{reason};
}

inline void require_valid(bool valid) {
    if (!valid) throw spirv::Malformed();
}

}  // namespace planish::interpreter
