#pragma once

#include <string>

#include "planish/pipelines.h"

namespace planish::interpreter {

/// Thrown while lowering, and caught by Bytecode.
struct Refusal {
    std::string reason;
    StallCause cause = StallCause::unsupported;
};

[[noreturn]] inline void refuse(const char* reason) {
    throw Refusal{reason};
}

inline void require_valid(bool valid) {
    if (!valid) refuse("its SPIR-V is not valid");
}

}  // namespace planish::interpreter
