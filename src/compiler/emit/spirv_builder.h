#pragma once

#include "compiler/syntax/failure.h"
#include "spirv/builder.h"

namespace planish::compiler {

using spirv::Id;
using spirv::Words;

/// A builder that reports a shader that is too large as the compiler's other limits are reported.
struct SpirvBuilder : spirv::Builder {
    SpirvBuilder() : Builder(limits::spirv_words, [](const char* what, size_t limit) { fail_limit(0, what, limit); }) {}
};

}  // namespace planish::compiler
