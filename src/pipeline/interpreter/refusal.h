#pragma once

#include <string>

namespace planish::pipeline::interpreter {

/// Thrown while lowering, and caught by Bytecode.
struct Refusal {
    std::string reason;
    bool too_large = false;  ///< Other uniforms may give a program that fits.
};

[[noreturn]] inline void refuse(const char* reason) {
    throw Refusal{reason};
}

inline void require_valid(bool valid) {
    if (!valid) refuse("its SPIR-V is not valid");
}

}  // namespace planish::pipeline::interpreter
